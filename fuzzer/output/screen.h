/* A block of lines that replaces the last one on the terminal, and is cut to fit it. */
#pragma once

#include "terminal.h"

typedef enum {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_FAINT,
	STYLE_RED,
	STYLE_AMBER,
	STYLE_BLUE,
} Style;

typedef struct {
	GString *text;
	unsigned rows, columns; /* that may be used */
	unsigned row, column;	/* where the next text goes */
	bool has_colour, has_unicode;
} Screen;

Screen screen_begin(void);

/* The text may come from anywhere: it is made harmless. */
void screen_put(Screen *screen, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The same, cut or padded to `width` columns. */
void screen_put_cell(Screen *screen, Style style, unsigned width, const char *text);
/* `share` is from 0 to 1. */
void screen_put_bar(Screen *screen, Style style, unsigned width, double share);
void screen_end_line(Screen *screen);

static inline unsigned screen_rows_left(const Screen *screen)
{
	return screen->rows - screen->row;
}

/* Shows the block and releases it. */
void screen_draw(Screen *screen);
