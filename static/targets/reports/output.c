/* Reports in a program's own output, which needs no unwrapping. */
#include "format.h"
#include "sanitizer.h"
#include "static/targets/symbols/symbolizer.h"

#include <string.h>

/* Compiled once, since a campaign asks on every crash. */
static const Scanner *output_scanner(void)
{
	static const Format *const formats[] = { &format_sanitizer, &format_glibc, NULL };
	static Scanner *scanner;

	if (g_once_init_enter(&scanner))
		g_once_init_leave(&scanner, scanner_new(formats));
	return scanner;
}

/* A program may print any byte, and a NUL would end the text. */
static char *copy_without_nul(const char *text, size_t length)
{
	char *copy = g_malloc(length + 1);

	for (size_t i = 0; i < length; i++)
		copy[i] = text[i] ? text[i] : ' ';
	copy[length] = '\0';
	return copy;
}

GPtrArray *reports_from_output(const char *text, size_t length)
{
	GPtrArray *reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
	g_autofree char *copy = copy_without_nul(text, length);
	Builder *builder = builder_new(reports);

	scanner_read(output_scanner(), copy, builder);
	builder_free(builder);
	/* Frames under no headline are something that the program itself printed. */
	for (unsigned i = reports->len; i-- > 0;)
		if (!((Report *)reports->pdata[i])->headline)
			g_ptr_array_remove_index(reports, i);
	/* An assertion's message has only a place. The report of the abort that follows it has the stack. */
	for (unsigned i = reports->len; i-- > 0;)
		if (g_str_equal(((Report *)reports->pdata[i])->format, "assert") && reports->len > 1)
			g_ptr_array_remove_index(reports, i);
	return reports;
}

Report *report_from_output(const char *text, size_t length)
{
	g_autoptr(GPtrArray) reports = reports_from_output(text, length);

	return reports->len ? g_ptr_array_steal_index(reports, 0) : NULL;
}

static void append_frame(GString *out, const Frame *frame)
{
	if (frame->function)
		g_string_append_printf(out, " in %s", frame->function);
	if (!frame->file) {
		g_string_append_printf(out, " (%s+0x%" G_GINT64_MODIFIER "x)", frame->module, frame->offset);
		return;
	}
	g_string_append_printf(out, " %s", frame->file);
	if (frame->line)
		g_string_append_printf(out, ":%u", frame->line);
	if (frame->line && frame->column)
		g_string_append_printf(out, ":%u", frame->column);
}

/* Appends the line, as one or more frames if it is a frame. `added` counts the inlined frames of this stack. */
static void append_line(GString *out, const char *line, unsigned *added, Symbolizer *symbolizer)
{
	int indent = (int)strspn(line, " ");
	char *rest = NULL;
	unsigned number = line[indent] == '#' ? (unsigned)g_ascii_strtoull(line + indent + 1, &rest, 10) : 0;
	g_autoptr(GString) tail = g_string_new(rest && *rest == ' ' ? rest + 1 : "");
	Frame frame = { 0 };

	g_string_replace(tail, "  ", " ", 0);
	if (!sanitizer_read_frame(&frame, tail->str)) {
		g_string_append(out, line);
		return;
	}
	if (number == 0)
		*added = 0;

	const GArray *found = frame.line ? NULL : symbolizer_lookup(symbolizer, &frame);
	if (!found) {
		g_string_append_printf(out, "%*s#%u%s", indent, "", number + *added, rest);
		return;
	}
	for (unsigned i = 0; i < found->len; i++) {
		/* TSan's frames have no address to repeat. */
		g_autofree char *address = g_str_has_prefix(tail->str, "0x")
						   ? g_strndup(tail->str, strcspn(tail->str, " "))
						   : g_strdup_printf("0x%" G_GINT64_MODIFIER "x", frame.offset);

		*added += i > 0;
		g_string_append_printf(out, "%s%*s#%u %s", i ? "\n" : "", indent, "", number + *added, address);
		append_frame(out, &g_array_index(found, Frame, i));
	}
}

char *output_symbolize(const char *text, size_t length, Symbolizer *symbolizer)
{
	g_autofree char *copy = copy_without_nul(text, length);
	GString *out = g_string_sized_new(length);
	unsigned added = 0;

	for (char *rest = copy; rest;) {
		append_line(out, strsep(&rest, "\n"), &added, symbolizer);
		if (rest)
			g_string_append_c(out, '\n');
	}
	return g_string_free(out, FALSE);
}
