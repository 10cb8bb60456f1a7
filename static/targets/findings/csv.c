#include "csv.h"

static char *read_field(CsvCursor *cursor)
{
	GString *field = g_string_new(NULL);

	while (*cursor->at == ' ')
		cursor->at++;
	cursor->open_quote = *cursor->at == '"';
	for (cursor->at += cursor->open_quote; *cursor->at; cursor->at++) {
		char c = *cursor->at;

		if (!cursor->open_quote && (c == cursor->separator || c == '\n'))
			break;
		if (cursor->open_quote && c == '"' && cursor->at[1] != '"') {
			cursor->open_quote = false;
			continue;
		}
		cursor->at += cursor->open_quote && c == '"';
		cursor->line += c == '\n';
		g_string_append_c(field, c);
	}
	return g_strstrip(g_string_free(field, FALSE));
}

GPtrArray *csv_read_row(CsvCursor *cursor)
{
	GPtrArray *row = g_ptr_array_new_with_free_func(g_free);

	do {
		g_ptr_array_set_size(row, MIN(row->len, CSV_HEADER_SPAN));
		g_ptr_array_add(row, read_field(cursor));
	} while (*cursor->at && *cursor->at++ != '\n');
	cursor->line++;
	return row;
}
