/* From a file to its reports. */
#include "format.h"
#include "text.h"

GPtrArray *reports_read(const char *path, const char *program, GError **error)
{
	static const Format *const formats[] = { &format_sanitizer, &format_glibc, NULL };
	g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
	g_autoptr(Scanner) scanner = scanner_new(formats);
	g_autoptr(Symbolizer) symbolizer = symbolizer_new();
	g_autofree char *text = text_read(path, 1 << 28, error);

	if (!text || (program && !symbolizer_add_file(symbolizer, program, error)))
		return NULL;
	scanner_read(scanner, text, reports);
	for (unsigned i = 0; i < reports->len; i++)
		report_symbolize(reports->pdata[i], program ? symbolizer : NULL);
	if (!reports->len) {
		fail(error, "%s has no stack trace from %s", path, format_sanitizer.title);
		return NULL;
	}
	return g_steal_pointer(&reports);
}
