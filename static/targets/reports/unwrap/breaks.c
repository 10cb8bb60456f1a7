/*
 * Added line breaks. To the formats a break is a space, so only those inside a word need mending: a terminal makes
 * them at its last column, and a mail program after a hyphen or in a word that is longer than its lines.
 */
#include "layers.h"

#include <string.h>

/* Columns. Nothing wraps text narrower, while short lines often have the same length by chance. */
#define NARROWEST 30

/* A line's length as it stands, and as it was if it has been escaped or coloured since it was broken. */
typedef struct {
	unsigned raw, decoded;
} Width;

typedef struct {
	const Line *lines;
	unsigned count;
	const Prefix *prefix;
	Width *widths;
} Page;

static bool is_blank(const char *text)
{
	return text[strspn(text, " \t")] == '\0';
}

static bool has_width(Width width, unsigned columns)
{
	return width.raw == columns || width.decoded == columns;
}

/* Whether the next line could be the rest of this one. */
static bool may_continue(const Page *page, unsigned index)
{
	static Pattern line_start = {
		.source = "^(?:\\s\\s|\\t|#\\d+\\s|==\\d+==|\\((?:gdb|lldb)\\)|0x\\w+ is located|\\d+(?:\\t|   "
			  ")|(?:READ|WRITE|TID|ELF) |"
			  "SUMMARY:|Thread |Crash |No locals|No symbol|freed by|allocated by|previously a|```|$)"
	};
	const char *next = index + 1 < page->count ? page->lines[index + 1].text : "";

	return !prefix_starts(page->prefix, next) && pattern_find(&line_start, next) < 0;
}

/* Whether the syntax of frames needs a space at this break, so that one was lost. */
static bool is_between_words(const char *line, const char *next)
{
	static Pattern word_end = { .source = "(?:[)\\d] (?:at|in|from)|,)$" };
	static Pattern word_start = { .source = "^(?:at \\S+:\\d|from /|\\(/|\\(BuildId|\\(in /|\\([\\w.-]+:\\d+\\))" };
	static Pattern name_end = { .source = "(?:0x\\w+ in [\\w:]+|\\)(?: const)?)$" };
	static Pattern place_start = { .source = "^(?:[\\w.+-]*/|[\\w+-]+\\.\\w+:\\d)" };

	return pattern_find(&word_end, line) >= 0 || pattern_find(&word_start, next) >= 0 ||
	       (pattern_find(&place_start, next) >= 0 && pattern_find(&name_end, line) >= 0);
}

static bool is_broken(const Page *page, unsigned index)
{
	return page->lines[index].landmark >= 0 && may_continue(page, index);
}

/* The commonest length of the report's lines that go on in the next, or 0. */
static unsigned commonest_width(const Page *page)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	unsigned best = 0, best_count = 0;

	for (unsigned i = 0; i < page->count; i++) {
		const unsigned widths[] = { page->widths[i].raw, page->widths[i].decoded };
		unsigned distinct = widths[0] == widths[1] ? 1 : 2;

		for (unsigned j = 0; j < distinct && widths[j] >= NARROWEST && is_broken(page, i); j++) {
			void *key = GUINT_TO_POINTER(widths[j]);
			unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;

			g_hash_table_insert(counts, key, GUINT_TO_POINTER(count));
			if (count > best_count || (count == best_count && widths[j] > best)) {
				best = widths[j];
				best_count = count;
			}
		}
	}
	return best;
}

/* The column at which the lines were cut with no regard for words, or 0. */
static unsigned find_cut_column(const Page *page)
{
	unsigned column = commonest_width(page), cut = 0, against = 0;

	for (unsigned i = 0; column && i < page->count; i++) {
		const Line *line = &page->lines[i];
		Width width = page->widths[i];

		if (line->landmark >= 0 && width.decoded > column) {
			against++;
		} else if (is_broken(page, i) && has_width(width, column)) {
			cut += !is_between_words(line->text, line[1].text);
		} else if (is_broken(page, i) && width.raw + 1 < column) {
			/* Broken early, since the next word did not fit. */
			against += width.raw + 1 + strcspn(line[1].text, " ") > column;
		}
	}
	return cut > 2 * against ? column : 0;
}

static bool breaks_word(const Page *page, unsigned index, unsigned column, unsigned widest)
{
	const char *line = page->lines[index].text, *end = line + strlen(line);

	if (end - line < 2 || !may_continue(page, index))
		return false;

	const char *next = page->lines[index + 1].text, *space = strrchr(line, ' ');
	if (column)
		return has_width(page->widths[index], column) && !is_between_words(line, next);
	if (end[-1] == '-' && g_ascii_isalnum(end[-2]) && g_ascii_isalnum(*next))
		return true;
	return widest >= NARROWEST && has_width(page->widths[index], widest) && !is_between_words(line, next) &&
	       (size_t)(end - (space ? space + 1 : line)) + strcspn(next, " ") > widest;
}

bool breaks_remove(const GArray *lines, const Prefix *prefix, GString *out)
{
	g_autofree Width *widths = g_new(Width, lines->len);
	Page page = { (const Line *)lines->data, lines->len, prefix, widths };
	unsigned widest = 0, joined = 0;

	for (unsigned i = 0; i < page.count; i++) {
		widths[i] =
			(Width){ (unsigned)g_utf8_strlen(page.lines[i].text, -1), decoded_width(page.lines[i].text) };
		if (page.lines[i].landmark >= 0 || (i > 0 && is_broken(&page, i - 1)))
			widest = MAX(widest, widths[i].decoded);
	}

	unsigned column = find_cut_column(&page);
	for (unsigned i = 0; i < page.count; i++) {
		g_string_append(out, page.lines[i].text);
		if (breaks_word(&page, i, column, widest))
			joined++;
		else
			g_string_append_c(out, '\n');
	}
	if (!joined)
		g_string_truncate(out, 0);
	return joined;
}

bool double_spacing_remove(const GArray *lines, GString *out)
{
	const Line *line = (const Line *)lines->data;
	unsigned spaced = 0;

	for (unsigned i = 0; i + 1 < lines->len; i++) {
		if (line[i].landmark >= 0 && !is_blank(line[i + 1].text))
			return false;
		spaced += line[i].landmark >= 0;
	}
	if (spaced < 2)
		return false;
	for (unsigned i = 0; i < lines->len; i++)
		if (i == 0 || !is_blank(line[i].text) || is_blank(line[i - 1].text))
			g_string_append_c(g_string_append(out, line[i].text), '\n');
	return true;
}
