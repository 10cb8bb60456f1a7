/* codeql database analyze --format=csv. It writes no header, but people add one. */
#include "csv.h"
#include "formats.h"

enum {
	FIELD_NAME,
	FIELD_DESCRIPTION,
	FIELD_SEVERITY,
	FIELD_MESSAGE,
	FIELD_PATH,
	FIELD_LINE,
	FIELD_COLUMN,
	FIELD_COUNT
};

static bool is_alert(const GPtrArray *row)
{
	static const char *const severities[] = { "error", "warning", "recommendation", "note", NULL };

	return row->len > FIELD_LINE && g_strv_contains(severities, row->pdata[FIELD_SEVERITY]) &&
	       number_from_text(row->pdata[FIELD_LINE]);
}

/* The one with which the first or the second row is an alert, or 0. */
static char separator_of(const char *text)
{
	g_autofree char *start = g_strndup(text + strspn(text, "\n"), CSV_HEADER_SPAN);

	for (const char *separator = CSV_SEPARATORS; *separator; separator++) {
		CsvCursor cursor = { .at = start, .separator = *separator };
		g_autoptr(GPtrArray) first = csv_read_row(&cursor);
		g_autoptr(GPtrArray) second = csv_read_row(&cursor);

		if (is_alert(first) || is_alert(second))
			return *separator;
	}
	return 0;
}

static void add_alert(Reader *reader, const GPtrArray *row)
{
	static GRegex *link;
	g_autofree char *message = g_regex_replace(regex_cached(&link, "\\[\\[\"([^\"]*+)\"\\|\"[^\"]*+\"\\]\\]"),
						   row->pdata[FIELD_MESSAGE], -1, 0, "\\1", 0, NULL);
	/* A path starts with a slash that stands for the root of the source. */
	const char *path = row->pdata[FIELD_PATH];
	Frame place = place_new(path + (*path == '/'), number_from_text(row->pdata[FIELD_LINE]),
				row->len > FIELD_COLUMN ? number_from_text(row->pdata[FIELD_COLUMN]) : 0);

	reader_add(reader, finding_new("codeql", row->pdata[FIELD_NAME], message, place), NULL);
}

static bool claims(const char *text)
{
	return separator_of(text);
}

static bool read_table(Reader *reader, const char *text, GError **error)
{
	CsvCursor cursor = { .at = text, .line = 1, .separator = separator_of(text) };

	while (*cursor.at && !findings_are_too_many(reader->findings)) {
		unsigned line = cursor.line;
		g_autoptr(GPtrArray) row = csv_read_row(&cursor);

		if (cursor.open_quote || (row->len > 1 && row->len <= FIELD_LINE))
			return fail(error, "%s:%u: the row is cut short, in field %u; have CodeQL write the file again",
				    reader->path, line, row->len);
		if (is_alert(row))
			add_alert(reader, row);
		else if (line > 1 && *(const char *)row->pdata[FIELD_NAME])
			reader->unplaced++;
	}
	return true;
}

const TextFormat format_codeql_csv = { claims, read_table };
