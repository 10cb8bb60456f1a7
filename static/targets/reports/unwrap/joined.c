/* Lines that had prefixes and were then joined into one. The prefixes show where the breaks were. */
#include "layers.h"

#include <string.h>

/* Landmarks that a line needs before the words ahead of them are compared, and how many of them are. */
#define SAMPLES 3

static bool find_landmarks(const char *line, const char *starts[SAMPLES])
{
	static Pattern landmark = { .source = "(?<=\\s)(?:#\\d+\\s+0x|Crash\\s+(?:Type|Address|State):)" };

	for (unsigned i = 0; i < SAMPLES; i++) {
		int offset = pattern_find(&landmark, line);

		if (offset < 0)
			return false;
		starts[i] = line + offset;
		line = starts[i] + 1;
	}
	return true;
}

/* The shape of the word before `*at`, which is moved to its start. NULL if there is none or it belongs to a frame. */
static char *previous_shape(const char *line, const char **at)
{
	const char *end = *at;

	while (end > line && end[-1] == ' ')
		end--;
	for (*at = end; *at > line && (*at)[-1] != ' ';)
		--*at;
	return *at == end || end[-1] == ')' || is_part_of_frame(*at, end - *at) ? NULL : word_shape(*at, end);
}

/* A pattern for the words that stand before each of the landmarks. Empty if they share none. */
static GString *shared_words(const char *line, const char *starts[SAMPLES])
{
	GString *pattern = g_string_new(NULL);

	for (;;) {
		g_autofree char *shape = previous_shape(line, &starts[0]);

		for (unsigned i = 1; i < SAMPLES; i++) {
			g_autofree char *other = previous_shape(line, &starts[i]);

			if (!shape || g_strcmp0(shape, other) != 0)
				return pattern;
		}

		g_autofree char *escaped = g_regex_escape_string(shape, -1);
		g_string_prepend(g_string_prepend(pattern, escaped), " +");
		g_string_replace(pattern, SHAPE_DIGITS, "\\d+", 0);
		g_string_replace(pattern, SHAPE_MIXED, "[[:alnum:]]+", 0);
	}
}

static char *split_at_prefixes(const char *line)
{
	const char *starts[SAMPLES];
	g_autoptr(GString) pattern = find_landmarks(line, starts) ? shared_words(line, starts) : NULL;

	if (!pattern || !pattern->len)
		return NULL;

	g_autoptr(GRegex) regex = g_regex_new(g_string_append(pattern, "(?= )")->str, G_REGEX_RAW, 0, NULL);
	return regex ? g_regex_replace_literal(regex, line, -1, 0, "\n", 0, NULL) : NULL;
}

bool joined_prefixes_remove(const GArray *lines, GString *out)
{
	bool found = false;

	for (unsigned i = 0; i < lines->len; i++) {
		const Line *line = &g_array_index(lines, Line, i);
		g_autofree char *split = line->landmark >= 0 ? split_at_prefixes(line->text) : NULL;

		found |= split != NULL;
		g_string_append_c(g_string_append(out, split ? split : line->text), '\n');
	}
	if (!found)
		g_string_truncate(out, 0);
	return found;
}
