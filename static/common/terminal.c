#include "terminal.h"

#include "errors.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define ELLIPSIS "..."

bool terminal_is_live(void)
{
	if (!isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
		return false;

	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	return foreground <= 0 || foreground == getpgrp();
}

bool terminal_has_colour(void)
{
	const char *refusal = g_getenv("NO_COLOR");

	return !refusal || !*refusal;
}

TerminalSize terminal_size(void)
{
	struct winsize size = { 0 };

	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	return (TerminalSize){ size.ws_row ?: 24, size.ws_col ?: 80 };
}

char *terminal_fit(const char *text, unsigned columns, unsigned *width)
{
	g_autofree char *safe = g_strdelimit(printable(text), "\n\t", ' ');
	unsigned used = 0, dots = MIN(columns, strlen(ELLIPSIS)), used_if_cut = 0;
	const char *at = safe, *cut = safe;

	for (; *at && used <= columns; at = g_utf8_next_char(at)) {
		if (used + dots <= columns) {
			cut = at;
			used_if_cut = used + dots;
		}
		used += g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1;
	}
	if (width)
		*width = used <= columns ? used : used_if_cut;
	if (used <= columns)
		return g_steal_pointer(&safe);
	return g_strdup_printf("%.*s%.*s", (int)(cut - safe), safe, (int)dots, ELLIPSIS);
}
