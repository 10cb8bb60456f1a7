/* Crash reports: as a user pastes them, and as the program under test prints them. */
#include "report.h"

#include "parsers.h"

static void add_samples(GPtrArray *samples)
{
	add_files(samples, "selftests/data/crash/*.txt");
}

static void check_text(const char *text)
{
	g_assert(!text || g_utf8_validate(text, -1, NULL));
}

static void check_reports(const GPtrArray *reports)
{
	for (unsigned i = 0; i < reports->len; i++) {
		const Report *report = reports->pdata[i];

		g_assert(report->kind < FAULT_KIND_COUNT && report->format && report->stacks->len > 0);
		check_text(report->headline);
		for (unsigned j = 0; j < report->stacks->len; j++) {
			const GArray *frames = g_array_index(report->stacks, Stack, j).frames;

			for (unsigned k = 0; k < frames->len; k++) {
				check_text(g_array_index(frames, Frame, k).function);
				check_text(g_array_index(frames, Frame, k).file);
				check_text(g_array_index(frames, Frame, k).module);
			}
		}
	}
}

static bool parse(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) printed = reports_from_output((const char *)data, size);
	g_autoptr(GPtrArray) pasted = reports_read(input_file(data, size), NULL, &error);

	check_reports(printed);
	if (pasted)
		check_reports(pasted);
	return check_outcome(pasted, error);
}

const Parser parser_report = { "report", add_samples, parse };
