/*
 * Quoting, timestamps and the tags of logs. No list of them would be complete, so a prefix is learnt from the text, a
 * word at a time: it is what stands before a landmark and also starts the lines nearby.
 */
#include "layers.h"

#include <string.h>

/* Lines searched on each side for the same word. Pieces of a broken line may lie between. */
#define NEARBY 4
/* Lines that prove a prefix even if most of the text lacks it, as when only one of its reports is quoted. */
#define PROOF 4

#define BLANKS " \t"

struct Prefix {
	char *shape;
	bool spaced; /* a blank follows it */
};

/* Moves past the run of letters and digits at `*at`, and returns the shape that stands for it, if any. */
static char skip_number(const char **at, const char *limit)
{
	const char *end = *at;
	bool has_digit = false, has_letter = false;

	for (; end != limit && g_ascii_isalnum(*end); end++) {
		has_digit |= g_ascii_isdigit(*end);
		has_letter |= g_ascii_isalpha(*end);
	}
	if (!has_digit || g_str_has_prefix(*at, "0x"))
		return '\0';
	*at = end;
	return has_letter ? *SHAPE_MIXED : *SHAPE_DIGITS;
}

char *word_shape(const char *word, const char *end)
{
	GString *shape = g_string_new(NULL);

	for (const char *at = word; at < end;) {
		char number = at == word || !g_ascii_isalnum(at[-1]) ? skip_number(&at, end) : '\0';

		g_string_append_c(shape, number ? number : *at++);
	}
	return g_string_free(shape, FALSE);
}

/* The length of the prefix at the start of `line`, or 0. */
static size_t prefix_length(const Prefix *prefix, const char *line)
{
	const char *at = line + strspn(line, BLANKS);

	for (const char *shape = prefix->shape; *shape; shape++) {
		bool is_number = *shape == *SHAPE_DIGITS || *shape == *SHAPE_MIXED;

		if (is_number ? skip_number(&at, NULL) != *shape : *at++ != *shape)
			return 0;
	}
	return !prefix->spaced || !*at || strchr(BLANKS, *at) ? (size_t)(at - line) : 0;
}

bool prefix_starts(const Prefix *prefix, const char *line)
{
	return prefix && prefix_length(prefix, line);
}

bool is_part_of_frame(const char *word, size_t length)
{
	static Pattern part = { .source = "0x|BuildId|#012|\\\\n|\\.[a-zA-Z+]+:\\d[\\d:]*+(?!\\])|^(?:in|at|const|from)"
					  "$|^[0-9a-f]{16,}\\)$" };
	g_autofree char *copy = g_strndup(word, length);
	g_autofree char *plain = line_decode(copy);

	return pattern_find(&part, plain) >= 0;
}

static Prefix *first_word(const Line *line)
{
	const char *word = line->text + strspn(line->text, BLANKS), *landmark = line->text + line->landmark;
	/* Each mark of quoting is a word, whether or not a blank follows it. */
	const char *end = MIN(word + (*word == '>' ? 1 : strcspn(word, BLANKS)), landmark);

	if (line->landmark < 0 || end <= word)
		return NULL;

	Prefix *prefix = g_new(Prefix, 1);
	prefix->shape = word_shape(word, end);
	prefix->spaced = *end == ' ' || *end == '\t';
	return prefix;
}

void prefix_free(Prefix *prefix)
{
	g_free(prefix->shape);
	g_free(prefix);
}

static bool is_nearby(const Prefix *prefix, const GArray *lines, unsigned index)
{
	for (unsigned i = index > NEARBY ? index - NEARBY : 0; i < MIN(lines->len, index + NEARBY + 1); i++)
		if (i != index && prefix_starts(prefix, g_array_index(lines, Line, i).text))
			return true;
	return false;
}

Prefix *prefix_learn(const GArray *lines)
{
	g_autoptr(GHashTable) votes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(Prefix) best = NULL;
	unsigned best_votes = 0, landmarks = 0;

	for (unsigned i = 0; i < lines->len; i++) {
		const Line *line = &g_array_index(lines, Line, i);
		const char *word = line->text + strspn(line->text, BLANKS);
		g_autoptr(Prefix) prefix = first_word(line);

		landmarks += line->landmark >= 0;
		if (!prefix || !is_nearby(prefix, lines, i) ||
		    is_part_of_frame(word, line->text + prefix_length(prefix, line->text) - word))
			continue;

		unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(votes, prefix->shape)) + 1;
		g_hash_table_insert(votes, g_strdup(prefix->shape), GUINT_TO_POINTER(count));
		if (count > best_votes) {
			prefix->spaced &= !best || !g_str_equal(best->shape, prefix->shape) || best->spaced;
			g_clear_pointer(&best, prefix_free);
			best = g_steal_pointer(&prefix);
			best_votes = count;
		}
	}
	return best_votes >= PROOF || 2 * best_votes > landmarks ? g_steal_pointer(&best) : NULL;
}

/* A system log mixes the lines of all programs, and another's could land inside a frame that takes two lines. */
static bool is_from_another_program(const Line *line, const Prefix *prefix)
{
	static Pattern tag = { .source = "^\\s*" SYSLOG_TAG };

	return line->landmark < 0 && g_str_has_suffix(prefix->shape, "]:") && pattern_find(&tag, line->text) == 0 &&
	       !strstr(line->text, "signal");
}

/* How many blanks after the prefix belong to it. Any more are the line's own. */
static size_t narrowest_gap(const GArray *lines, const Prefix *prefix)
{
	size_t gap = G_MAXSIZE;

	for (unsigned i = 0; i < lines->len; i++) {
		const char *text = g_array_index(lines, Line, i).text, *rest = text + prefix_length(prefix, text);

		if (rest > text && rest[strspn(rest, BLANKS)])
			gap = MIN(gap, strspn(rest, BLANKS));
	}
	return gap;
}

bool prefix_remove(const GArray *lines, const Prefix *prefix, GString *out)
{
	if (!prefix)
		return false;

	size_t gap = narrowest_gap(lines, prefix);
	for (unsigned i = 0; i < lines->len; i++) {
		const Line *line = &g_array_index(lines, Line, i);
		size_t length = prefix_length(prefix, line->text);

		/* docker's prefix, "#12", has the shape of a frame's number. */
		if (line->landmark >= 0 && length > (size_t)line->landmark)
			length = 0;
		length += length ? MIN(gap, strspn(line->text + length, BLANKS)) : 0;
		if (length || !is_from_another_program(line, prefix))
			g_string_append_c(g_string_append(out, line->text + length), '\n');
	}
	return true;
}

bool indent_remove(const GArray *lines, GString *out)
{
	size_t indent = G_MAXSIZE, since_landmark = G_MAXSIZE;

	for (unsigned i = 0; i < lines->len; i++) {
		const Line *line = &g_array_index(lines, Line, i);
		size_t blanks = strspn(line->text, BLANKS);
		bool after_landmark = i > 0 && line[-1].landmark >= 0;

		if (line->text[blanks] && (line->landmark >= 0 || indent != G_MAXSIZE))
			since_landmark = MIN(since_landmark, blanks);
		if (line->landmark >= 0 || (after_landmark && !g_str_has_prefix(line->text, "```")))
			indent = since_landmark;
	}
	if (indent == 0 || indent == G_MAXSIZE)
		return false;
	for (unsigned i = 0; i < lines->len; i++) {
		const char *text = g_array_index(lines, Line, i).text;

		g_string_append_c(g_string_append(out, text + MIN(indent, strspn(text, BLANKS))), '\n');
	}
	return true;
}
