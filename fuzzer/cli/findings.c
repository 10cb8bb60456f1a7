/* ebfuzz findings: shows what ebfuzz reads from analysers' output. */
#include "findings.h"
#include "command.h"

#include <stdio.h>

static json_t *place_to_json(const Frame *place)
{
	return json_pack("{ss si so* ss*}", "file", place->file, "line", place->line, "column",
			 place->column ? json_integer(place->column) : NULL, "function", place->function);
}

static json_t *finding_to_json(const Finding *finding)
{
	json_t *object = place_to_json(&finding->place), *kinds = json_array(), *flow = json_array();

	for (FaultKind kind = 0; kind < FAULT_KIND_COUNT; kind++)
		if (finding->kinds & 1u << kind)
			json_array_append_new(kinds, json_string(fault_kind_name(kind)));
	for (unsigned i = 0; i < finding->flow->len; i++)
		json_array_append_new(flow, place_to_json(&g_array_index(finding->flow, Frame, i)));
	json_object_update_new(object, json_pack("{ss ss? ss? so so}", "tool", finding->tool, "rule", finding->rule,
						 "message", finding->message, "kinds", kinds, "flow", flow));
	return object;
}

static void print_finding(const Finding *finding)
{
	g_autofree char *line = g_strdup_printf("%s:%u  %s  %s  %s", finding->place.file, finding->place.line,
						finding->tool, finding->rule ?: "-", finding->message ?: "");
	g_autofree char *safe = printable(g_strdelimit(line, "\n", ' '));

	puts(g_strchomp(safe));
}

static int run(const Arguments *arguments, GError **error)
{
	g_autoptr(Findings) findings = findings_new();

	for (char **path = arguments->operands; *path; path++) {
		bool is_diff = g_str_has_suffix(*path, ".diff") || g_str_has_suffix(*path, ".patch");

		if (!(is_diff ? findings_read_diff : findings_read)(findings, *path, error))
			return STATUS_ERROR;
	}
	if (findings->items->len == 0)
		note("there are no findings");
	if (arguments->json) {
		json_t *list = json_array();

		for (unsigned i = 0; i < findings->items->len; i++)
			json_array_append_new(list, finding_to_json(findings->items->pdata[i]));
		print_json(list);
	} else {
		for (unsigned i = 0; i < findings->items->len; i++)
			print_finding(findings->items->pdata[i]);
	}
	return STATUS_OK;
}

const Command command_findings = {
	.name = "findings",
	.operands = "FILE...",
	.summary = "Print the findings in analysers' output, one a line",
	.example = "ebfuzz findings results.sarif cppcheck.xml",
	.min_operands = 1,
	.max_operands = G_MAXUINT,
	.options = OPTION_JSON,
	.run = run,
};
