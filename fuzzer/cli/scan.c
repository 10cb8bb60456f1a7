/* ebfuzz scan: runs the analysers and ranks the targets that their findings make. */
#include "command.h"
#include "fuzzer/campaign/load_plan.h"
#include "fuzzer/output/json_text.h"
#include "listing.h"

#include <stdio.h>

typedef struct {
	GPtrArray *targets; /* Target, borrowed: the findings' that are in the program, best first */
	unsigned not_built, functions, flagged_functions;
} Ranking;

static void add_function(GHashTable *functions, const char *name, const char *file)
{
	g_hash_table_add(functions, g_strdup_printf("%s\n%s", name ?: "", file ?: ""));
}

/* Counts the source's functions, as the analysers see them: an inlined one is there, and the C++ library's are not. */
static unsigned count_functions(const Graph *graph)
{
	g_autoptr(GHashTable) functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const Location *last = NULL;

	for (const Location *at = graph->locations; at < graph->locations + graph->location_count; last = at++) {
		Frame frame = { .function = graph_string(graph, at->function), .file = graph_string(graph, at->file) };

		if (!(last && last->function == at->function && last->file == at->file) && frame_is_program(&frame))
			add_function(functions, frame.function, frame.file);
	}
	return g_hash_table_size(functions);
}

static Ranking rank(const Plan *plan)
{
	g_autoptr(GHashTable) flagged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Ranking ranking = { .targets = g_ptr_array_new() };

	for (unsigned i = 0; i < plan->targets->len; i++) {
		Target *target = plan->targets->pdata[i];

		if (target->report)
			continue;
		if (target->standing == TARGET_NOT_BUILT) {
			ranking.not_built++;
		} else {
			g_ptr_array_add(ranking.targets, target);
			add_function(flagged, target->function, target->file);
		}
	}
	ranking.flagged_functions = g_hash_table_size(flagged);
	ranking.functions = MAX(count_functions(plan->graph), ranking.flagged_functions);
	return ranking;
}

static json_t *target_to_json(const Target *target)
{
	json_t *findings = json_array();

	for (unsigned i = 0; i < target->findings->len; i++) {
		const Finding *finding = target->findings->pdata[i];

		json_array_append_new(findings,
				      json_pack("{ss ss? si ss?}", "tool", finding->tool, "rule", finding->rule, "line",
						finding->place.line, "message", finding->message));
	}
	return json_pack("{ss so so si sf so sb so}", "id", target->id, "function", json_text(target->function), "file",
			 json_text(target->file), "line", target->line, "score", target->score, "tools",
			 json_texts(target->tools), "static_path", target->standing == TARGET_REACHABLE, "findings",
			 findings);
}

static json_t *ranking_to_json(const Ranking *ranking, const Findings *findings)
{
	json_t *targets = json_array();

	for (unsigned i = 0; i < ranking->targets->len; i++)
		json_array_append_new(targets, target_to_json(ranking->targets->pdata[i]));
	return json_pack("{so si si si si so}", "tools", json_texts(findings->tools), "findings", findings->items->len,
			 "functions", ranking->functions, "flagged_functions", ranking->flagged_functions, "not_built",
			 ranking->not_built, "targets", targets);
}

static char *place_text(const Target *target, const char *source)
{
	return g_strdup_printf("%s:%u", path_shorten(target->file, source), target->line);
}

static void print_target(const Target *target, const char *source, int place_width, int function_width)
{
	g_autofree char *place = place_text(target, source);
	g_autoptr(GString) row = g_string_new(NULL);

	g_string_printf(row, "%5.2f  %-*s  %-*s ", target->score, place_width, place, function_width,
			target->function ?: "?");
	for (unsigned i = 0; i < target->tools->len; i++)
		g_string_append_printf(row, "%s %s", i ? "," : "", (const char *)target->tools->pdata[i]);
	if (target->standing == TARGET_NO_STATIC_PATH)
		g_string_append(row, " (no static path)");

	g_autofree char *safe = printable(row->str);
	puts(g_strchomp(safe));
}

static void print_ranking(const Ranking *ranking, const Findings *findings, const char *source)
{
	int place_width = strlen("place"), function_width = strlen("function");

	for (unsigned i = 0; i < ranking->targets->len; i++) {
		const Target *target = ranking->targets->pdata[i];
		g_autofree char *place = place_text(target, source);

		place_width = MAX(place_width, (int)strlen(place));
		function_width = MAX(function_width, (int)strlen(target->function ?: ""));
	}
	if (ranking->targets->len)
		printf("score  %-*s  %-*s  tools\n", place_width, "place", function_width, "function");
	for (unsigned i = 0; i < ranking->targets->len; i++)
		print_target(ranking->targets->pdata[i], source, place_width, function_width);
	printf("\nTools: %u. Findings: %u. Targets: %u, and %u not built.\nFunctions flagged: %u of %u (%.0f%%).\n",
	       findings->tools->len, findings->items->len, ranking->targets->len, ranking->not_built,
	       ranking->flagged_functions, ranking->functions,
	       100.0 * ranking->flagged_functions / MAX(ranking->functions, 1));
}

/* A config with only crash reports leaves nothing to rank, and whoever asks for a scan wants one. */
static void scan_by_default(Config *config)
{
	if (*config->targets.scan || *config->targets.findings || *config->targets.lines || *config->targets.diffs)
		return;
	g_strfreev(config->targets.scan);
	config->targets.scan = g_strdupv((char *[]){ "auto", NULL });
}

static int run(const Arguments *arguments, GError **error)
{
	Config *config = config_load(arguments->operands[0], arguments->settings, error);

	if (!config)
		return STATUS_ERROR;
	scan_by_default(config);

	g_autoptr(Plan) plan = plan_to_show(config, error);
	if (!plan)
		return STATUS_ERROR;

	Ranking ranking = rank(plan);
	if (arguments->json)
		print_json(ranking_to_json(&ranking, plan->findings));
	else
		print_ranking(&ranking, plan->findings, config->program.source);
	g_ptr_array_unref(ranking.targets);
	return STATUS_OK;
}

const Command command_scan = {
	.name = "scan",
	.operands = "CONFIG",
	.summary = "Run the analysers and print the scored targets",
	.example = "ebfuzz scan config.ini --set targets.scan=cppcheck,clang",
	.min_operands = 1,
	.max_operands = 1,
	.options = OPTION_JSON | OPTION_SET,
	.run = run,
};
