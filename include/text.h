/* Text files as people really save them. */
#pragma once

#include "errors.h"

/*
 * Reads `path`, or standard input for "-", as UTF-8 with LF line ends and no NUL. Understands byte-order marks,
 * UTF-16 and UTF-32 with or without one, Windows-1252, CRLF and bare CR. A file over `limit` bytes is refused.
 */
char *text_read(const char *path, size_t limit, GError **error);

/* Replaces, in place, the no-break spaces that text from a web page has. */
void text_plain_spaces(char *text);

/* As text_read(), a line at a time, in memory that does not grow with the file. The limit is 1 GiB. */
typedef struct TextReader TextReader;

TextReader *text_reader_open(const char *path, GError **error);
void text_reader_free(TextReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextReader, text_reader_free)

/*
 * The next line without its end, valid until the next call. NULL at the end, or with `error` set.
 * A line of more than about 4 MB comes in pieces.
 */
const char *text_reader_line(TextReader *reader, GError **error);
