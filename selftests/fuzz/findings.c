/* Analysers' output, and patches. */
#include "findings.h"

#include "parsers.h"

static void check_place(const Frame *place)
{
	g_assert(place->file && g_utf8_validate(place->file, -1, NULL) && place->line > 0);
}

static bool read_with(bool (*read)(Findings *, const char *, GError **), const uint8_t *data, size_t size)
{
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(GError) error = NULL;
	bool accepted = read(findings, input_file(data, size), &error);

	for (unsigned i = 0; i < findings->items->len; i++) {
		const Finding *finding = findings->items->pdata[i];

		g_assert(finding->tool && findings_tool_count(findings, finding) > 0);
		g_assert(!finding->message || g_utf8_validate(finding->message, -1, NULL));
		check_place(&finding->place);
		for (unsigned j = 0; j < finding->flow->len; j++)
			check_place(&g_array_index(finding->flow, Frame, j));
	}
	return check_outcome(accepted, error);
}

static void add_findings(GPtrArray *samples)
{
	add_files(samples, "selftests/data/findings/*.{csv,json,plist,sarif,txt,xml}");
	add_files(samples, "selftests/fuzz/samples/*.{sarif,txt}");
}

static bool parse_findings(const uint8_t *data, size_t size)
{
	return read_with(findings_read, data, size);
}

static void add_diffs(GPtrArray *samples)
{
	add_files(samples, "selftests/fuzz/samples/*.diff");
}

static bool parse_diff(const uint8_t *data, size_t size)
{
	return read_with(findings_read_diff, data, size);
}

const Parser parser_findings = { "findings", add_findings, parse_findings };
const Parser parser_diff = { "diff", add_diffs, parse_diff };
