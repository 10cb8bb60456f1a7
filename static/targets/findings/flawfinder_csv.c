/* flawfinder --csv, also after a spreadsheet has saved it with another separator or order of columns. */
#include "csv.h"
#include "formats.h"

/* Lines. A title may stand above the header, but a header further down belongs to some other kind of text. */
#define MAX_HEADER_LINE 20

static const char *cell(const GPtrArray *header, const GPtrArray *row, const char *column)
{
	for (unsigned i = 0; i < MIN(header->len, row->len); i++)
		if (g_ascii_strcasecmp(header->pdata[i], column) == 0)
			return row->pdata[i];
	return NULL;
}

/* The header's fields, with `cursor` left after them; or NULL. */
static GPtrArray *find_header(const char *whole, CsvCursor *cursor)
{
	g_autofree char *start = g_strndup(whole, CSV_HEADER_SPAN);
	const char *text = start;

	for (unsigned line = 1; *text && line <= MAX_HEADER_LINE; line++) {
		for (const char *separator = CSV_SEPARATORS; *separator; separator++) {
			*cursor = (CsvCursor){ .at = text, .line = line, .separator = *separator };

			g_autoptr(GPtrArray) row = csv_read_row(cursor);
			if (cell(row, row, "File") && cell(row, row, "Line") && cell(row, row, "Warning")) {
				cursor->at = whole + (cursor->at - start);
				return g_steal_pointer(&row);
			}
		}
		text = strchrnul(text, '\n');
		text += *text == '\n';
	}
	return NULL;
}

static bool is_blank(const GPtrArray *row)
{
	for (unsigned i = 0; i < row->len; i++)
		if (*(const char *)row->pdata[i])
			return false;
	return true;
}

static void add_row(Reader *reader, const GPtrArray *header, const GPtrArray *row)
{
	Frame place = place_new(cell(header, row, "File"), number_from_text(cell(header, row, "Line")),
				number_from_text(cell(header, row, "Column")));
	Finding *finding = finding_new("flawfinder", cell(header, row, "RuleId") ?: cell(header, row, "Name"),
				       cell(header, row, "Warning"), place);

	finding_set_fingerprint(finding, "contextHash/v1", cell(header, row, "Fingerprint"));
	reader_add(reader, finding, cell(header, row, "CWEs"));
}

static bool claims(const char *text)
{
	CsvCursor cursor;
	g_autoptr(GPtrArray) header = find_header(text, &cursor);

	return header;
}

static bool read_table(Reader *reader, const char *text, GError **error)
{
	static GRegex *whole_number;
	CsvCursor cursor;
	g_autoptr(GPtrArray) header = find_header(text, &cursor);

	if (!header)
		return fail(error, "%s has no header with File, Line and Warning", reader->path);
	findings_add_tool(reader->findings, "flawfinder");
	while (*cursor.at && !findings_are_too_many(reader->findings)) {
		unsigned line = cursor.line;
		g_autoptr(GPtrArray) row = csv_read_row(&cursor);

		if (is_blank(row))
			continue;
		if (cursor.open_quote || row->len < header->len)
			return fail(
				error,
				"%s:%u: the row is cut short, in field %u of %u; have flawfinder write the file again",
				reader->path, line, row->len, header->len);

		const char *number = cell(header, row, "Line");
		/* The header again, where files were joined, or a spreadsheet's row of totals. */
		if (g_ascii_strcasecmp(number, "Line") == 0 || !*cell(header, row, "Warning"))
			continue;
		if (!g_regex_match(regex_cached(&whole_number, "\\A[0-9]+([.,]0{1,2})?\\z"), number, 0, NULL))
			return fail(error, "%s:%u: '%s' is not a line number; write it with digits only", reader->path,
				    line, number);
		add_row(reader, header, row);
	}
	return true;
}

const TextFormat format_flawfinder_csv = { claims, read_table };
