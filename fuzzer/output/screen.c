/*
 * The cursor is left at the block's first line. So a note, the next block or an echoed ^C starts from there, and no
 * count of lines has to survive a change of the terminal's size.
 */
#include "screen.h"

#include <math.h>
#include <stdio.h>

#define ERASE_REST_OF_LINE "\033[K"
#define CURSOR_UP "\033[%uA"
#define MAX_COLUMNS 120 /* wider lines are hard to follow */

static const char *const style_codes[] = {
	[STYLE_BOLD] = "1", [STYLE_FAINT] = "2", [STYLE_RED] = "1;31", [STYLE_AMBER] = "33", [STYLE_BLUE] = "36",
};

Screen screen_begin(void)
{
	TerminalSize size = terminal_size();

	/* Text in the last column would wrap, and the last row takes the last line's end. */
	return (Screen){ .text = g_string_new("\r"),
			 .rows = MAX(size.rows, 2) - 1,
			 .columns = MIN(size.columns - 1, MAX_COLUMNS),
			 .has_colour = terminal_has_colour(),
			 .has_unicode = g_get_charset(NULL) };
}

static void put(Screen *screen, Style style, unsigned most, const char *text)
{
	unsigned width;
	g_autofree char *fitted = terminal_fit(text, MIN(most, screen->columns - screen->column), &width);

	if (!screen_rows_left(screen))
		return;
	if (screen->has_colour && style != STYLE_PLAIN)
		g_string_append_printf(screen->text, "\033[%sm%s\033[0m", style_codes[style], fitted);
	else
		g_string_append(screen->text, fitted);
	screen->column += width;
}

void screen_put(Screen *screen, Style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	put(screen, style, screen->columns, text);
}

void screen_put_cell(Screen *screen, Style style, unsigned width, const char *text)
{
	unsigned end = MIN(screen->column + width, screen->columns);

	put(screen, style, width, text);
	screen_put(screen, STYLE_PLAIN, "%*s", (int)(end - screen->column), "");
}

static void put_repeated(Screen *screen, Style style, const char *character, unsigned count)
{
	g_autoptr(GString) text = g_string_new(NULL);

	while (count--)
		g_string_append(text, character);
	put(screen, style, screen->columns, text->str);
}

void screen_put_bar(Screen *screen, Style style, unsigned width, double share)
{
	width = MIN(width, screen->columns - screen->column);

	unsigned full = share > 0 ? (unsigned)ceil(MIN(share, 1) * width) : 0;
	put_repeated(screen, style, screen->has_unicode ? "\u2501" : "#", full);
	put_repeated(screen, STYLE_FAINT, screen->has_unicode ? "\u00b7" : ".", width - full);
}

void screen_end_line(Screen *screen)
{
	if (!screen_rows_left(screen))
		return;
	g_string_append(screen->text, ERASE_REST_OF_LINE "\n");
	screen->row++;
	screen->column = 0;
}

void screen_draw(Screen *screen)
{
	g_string_append_printf(screen->text, TERMINAL_ERASE CURSOR_UP, screen->row);
	fputs(screen->text->str, stderr);
	g_string_free(screen->text, TRUE);
}
