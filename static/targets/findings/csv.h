/* Rows of comma-separated values, with any separator. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Bytes that a header is looked for in, which also bounds its columns. */
#define CSV_HEADER_SPAN 16384

/* Those that spreadsheets write. */
#define CSV_SEPARATORS ",;\t|"

typedef struct {
	const char *at;
	unsigned line;
	char separator;
	bool open_quote; /* the text ended inside quotes */
} CsvCursor;

/* The fields of the next row. Those beyond any header's are dropped. */
GPtrArray *csv_read_row(CsvCursor *cursor);
