/*
 * Added line breaks. To the formats a break is a space, so only those inside a word need mending: a terminal makes
 * them at its last column, and a mail program after a hyphen or in a word that is longer than its lines.
 */
#include "layers.h"

#include <string.h>

/* Columns. Nothing wraps text narrower, while short lines often have the same length by chance. */
#define NARROWEST 30
/* Cuts at one column that are no chance, even in lines that have been joined once. */
#define SURE_CUTS 4

/* A line's length as it stands, and as it was if it has been escaped or coloured since it was broken. */
typedef struct {
	unsigned raw, decoded;
} Width;

typedef struct {
	const Line *lines;
	unsigned count;
	const Prefix *prefix;
	Width *widths;
	char **decoded; /* each line, without its entities and colours */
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
			  "SUMMARY:|Thread |Crash |No locals|No symbol|freed by|allocated by|previously "
			  "a|```|$|" SYSLOG_TAG ")"
	};
	const char *next = index + 1 < page->count ? page->lines[index + 1].text : "";

	return !prefix_starts(page->prefix, next) && pattern_find(&line_start, next) < 0;
}

/* Whether the syntax of reports needs a space at this break, and there is none on either side. */
static bool is_between_words(const Page *page, unsigned index)
{
	/* The end of one line and the start of the next. */
	static Pattern boundaries[][2] = {
		{ { .source = "(?:#\\d+ +0x[0-9a-f]{16}|BuildId:|Assertion|\\) (?:at|from))$" }, { .source = "" } },
		{ { .source = "(?:0x\\w+ in|(?:== +|^ *)(?:at|by))$" }, { .source = "" } },
		{ { .source = "" }, { .source = "^(?:at \\S+:\\d|from /|0x[0-9a-f]{8})" } },
		{ { .source = "" }, { .source = "^\\((?:/|in /|BuildId|\\w+=|\\S+ \\+ 0x|[\\w.-]+:\\d+\\))" } },
		{ { .source = "0x[0-9a-f]+$" }, { .source = "^in " } },
		{ { .source = "\\w:$" }, { .source = "^[A-Za-z_]" } },
		{ { .source = "(?:0x\\w+ in [\\w:]+|\\)(?: const)?)$" },
		  { .source = "^(?:[\\w.+-]*/|[\\w+-]+\\.\\w+:\\d)" } },
	};
	const char *line = page->decoded[index], *next = page->decoded[index + 1];

	if (g_str_has_suffix(line, " ") || *next == ' ')
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(boundaries); i++)
		if (pattern_find(&boundaries[i][1], next) >= 0 && pattern_find(&boundaries[i][0], line) >= 0)
			return true;
	return false;
}

static bool is_broken(const Page *page, unsigned index)
{
	return page->lines[index].landmark >= 0 && may_continue(page, index);
}

static bool is_in_report(const Page *page, unsigned index)
{
	return page->lines[index].landmark >= 0 || (index > 0 && is_broken(page, index - 1));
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
static unsigned find_cut_column(const Page *page, unsigned fewest_cuts)
{
	unsigned column = commonest_width(page), cut = 0, against = 0;

	for (unsigned i = 0; column && i < page->count; i++) {
		const Line *line = &page->lines[i];
		Width width = page->widths[i];

		if (width.decoded > column && is_in_report(page, i)) {
			against++;
		} else if (is_broken(page, i) && has_width(width, column)) {
			bool at_space = is_between_words(page, i);

			against += at_space;
			cut += !at_space;
		} else if (is_broken(page, i) && width.raw + 1 < column) {
			/* Broken early, since the next word did not fit. */
			against += width.raw + 1 + strcspn(line[1].text, " ") > column;
		}
	}
	return cut >= fewest_cuts && cut > 2 * against ? column : 0;
}

static bool breaks_word(const Page *page, unsigned index, unsigned column, unsigned widest)
{
	const char *line = page->lines[index].text, *end = line + strlen(line);

	if (end - line < 2 || !may_continue(page, index))
		return false;

	const char *next = page->lines[index + 1].text, *space = strrchr(line, ' ');
	if (column)
		return has_width(page->widths[index], column) && !is_between_words(page, index);
	if (end[-1] == '-' && g_ascii_isalnum(end[-2]) && g_ascii_isalnum(*next))
		return true;
	return widest >= NARROWEST && has_width(page->widths[index], widest) && !is_between_words(page, index) &&
	       (size_t)(end - (space ? space + 1 : line)) + strcspn(next, " ") > widest;
}

bool breaks_remove(const GArray *lines, const Prefix *prefix, bool again, GString *out)
{
	g_autofree Width *widths = g_new(Width, lines->len);
	g_auto(GStrv) decoded = g_new0(char *, lines->len + 1);
	Page page = { (const Line *)lines->data, lines->len, prefix, widths, decoded };
	unsigned widest = 0, joined = 0;

	for (unsigned i = 0; i < page.count; i++) {
		decoded[i] = line_decode(page.lines[i].text);
		widths[i] = (Width){ (unsigned)g_utf8_strlen(page.lines[i].text, -1),
				     (unsigned)g_utf8_strlen(decoded[i], -1) };
		if (!again && is_in_report(&page, i))
			widest = MAX(widest, widths[i].decoded);
	}

	unsigned column = find_cut_column(&page, again ? SURE_CUTS : 1);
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

/* Text copied from a terminal or a table has blanks after its lines, which hide their length. */
bool padding_remove(const GArray *lines, GString *out)
{
	const Line *line = (const Line *)lines->data;
	unsigned landmarks = 0, padded = 0;

	for (unsigned i = 0; i < lines->len; i++) {
		landmarks += line[i].landmark >= 0;
		padded += line[i].landmark >= 0 && g_ascii_isspace(strchr(line[i].text, '\0')[-1]);
	}
	if (padded < 2 || 2 * padded <= landmarks)
		return false;
	for (unsigned i = 0; i < lines->len; i++)
		g_string_append_c(g_string_append(out, g_strchomp(line[i].text)), '\n');
	return true;
}
