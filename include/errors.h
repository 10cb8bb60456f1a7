/* Errors and notes. An error's message names the cause, the value and the remedy; only main prints it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define EBFUZZ_ERROR ebfuzz_error_quark()
GQuark ebfuzz_error_quark(void);

/* Sets `error` and returns false, for `return fail(error, ...)`. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same, with ": " and the text of errno appended. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Tells the user something on standard error, as one line. Control characters are made harmless. */
void note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A copy of text from a report, finding or program that is safe to show on a terminal. Keeps line ends and tabs. */
char *printable(const char *text);
