/* Errors and notes. An error's message names the cause, the value and the remedy; only main prints it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define EBFUZZ_ERROR ebfuzz_error_quark()
GQuark ebfuzz_error_quark(void);

/* The codes of errors that another build of the program would not give. All others have 0. */
typedef enum {
	ERROR_LACKS_SANITIZER = 1,
	ERROR_LACKS_ASSERTIONS,
	ERROR_LACKS_CODE,
} ErrorCode;

/* Gives a code to the error that has just been set, and returns false. */
bool fail_as(GError **error, ErrorCode code);

/* Sets `error` and returns false, for `return fail(error, ...)`. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same, with ": " and the text of errno appended. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Tells the user something on standard error, as one line. Control characters are made harmless. */
void note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* While this is on, notes are dropped. */
void notes_mute(bool is_on);

/* A copy of text from a report, finding or program that is safe to show on a terminal. Keeps line ends and tabs. */
char *printable(const char *text);
