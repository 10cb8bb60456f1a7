/* Standard error as a terminal. What is live on it stands below the cursor, so whoever writes next can erase it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* From the second column, since tmux takes erasing from the first for a cleared screen, and keeps a copy of it. */
#define TERMINAL_ERASE "\r \033[J\r"

/* Whether it is a terminal that can redraw, with ebfuzz in its foreground. */
bool terminal_is_live(void);

/* Follows NO_COLOR. */
bool terminal_has_colour(void);

typedef struct {
	unsigned rows, columns;
} TerminalSize;

TerminalSize terminal_size(void);

/* Any text as one harmless line of at most `columns`, ending in "..." if cut. `width` may be NULL. */
char *terminal_fit(const char *text, unsigned columns, unsigned *width);
