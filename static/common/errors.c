#include "errors.h"

#include "terminal.h"

#include <errno.h>
#include <stdio.h>

GQuark ebfuzz_error_quark(void)
{
	return g_quark_from_static_string("ebfuzz");
}

bool fail(GError **error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(EBFUZZ_ERROR, 0, format, arguments));
	va_end(arguments);
	return false;
}

bool fail_as(GError **error, ErrorCode code)
{
	if (error)
		(*error)->code = code;
	return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
	int cause = errno;
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *what = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return fail(error, "%s: %s", what, g_strerror(cause));
}

/* Also those that reorder the text around them. */
static bool is_control(gunichar c)
{
	return (g_unichar_iscntrl(c) && c != '\n' && c != '\t') || (c >= 0x202a && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

char *printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *safe = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		g_string_append_unichar(safe, is_control(c) ? '?' : c);
	}
	return g_string_free(safe, FALSE);
}

/* There is one standard error. */
static bool is_muted;

void notes_mute(bool is_on)
{
	is_muted = is_on;
}

void note(const char *format, ...)
{
	va_list arguments;

	if (is_muted)
		return;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *safe = printable(text);
	fprintf(stderr, "%sebfuzz: %s\n", terminal_is_live() ? TERMINAL_ERASE : "", safe);
}
