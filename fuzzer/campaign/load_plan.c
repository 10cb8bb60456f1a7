#include "load_plan.h"

#include "activity.h"
#include "analysers.h"
#include "fuzzer/config/value.h"
#include "fuzzer/exec/protocol/learning.h"
#include "fuzzer/exec/sandbox/privileges.h"
#include "fuzzer/exec/uprobe/daemon.h"
#include "fuzzer/output/json_text.h"
#include "machine.h"

/* Notes about doubtful frames, at most. `ebfuzz plan` has them all. */
#define MAX_NOTES 5

/* What a report's target failed with, as flags for a build in which it would not. NULL if there is no such build. */
static char *flags_to_cure(const GError *failure, const Report *report, const Graph *graph)
{
	const char *sanitizer = missing_sanitizer(graph, 1U << report->kind);

	if (failure->domain != EBFUZZ_ERROR || !failure->code)
		return NULL;
	if (failure->code != ERROR_LACKS_SANITIZER)
		return g_strdup(failure->code == ERROR_LACKS_CODE ? "-O0 -fsanitize=address" : ASSERTING_FLAGS);
	return report->kind == FAULT_UNDEFINED ? g_strdup("-O1 " UBSAN_FLAGS)
					       : g_strconcat("-O1 -fsanitize=", sanitizer, NULL);
}

/* If `flags` is not NULL, a report that needs another build sets it and is not mentioned. */
static bool add_reports(Plan *plan, const char *path, const GPtrArray *reports, char **flags, GError **error)
{
	g_autoptr(GError) first = NULL;

	/* A log may hold reports from other programs too. One that fits is enough. */
	unsigned count = reports->len, added = 0;
	for (unsigned i = 0; i < count; i++) {
		g_autoptr(GError) failure = NULL;

		if (targets_add_report(plan->targets, plan->graph, report_copy(reports->pdata[i]), &failure))
			added++;
		else if (flags && (*flags = flags_to_cure(failure, reports->pdata[i], plan->graph)))
			return fail(error, "%s: %s", path, failure->message);
		else if (count > 1)
			note("%s: leaving out report %u of %u: %s", path, i + 1, count, failure->message);
		if (!first)
			first = g_steal_pointer(&failure);
	}
	return added || fail(error, "%s: %s", path, first->message);
}

static bool run_analysers(Plan *plan, GError **error)
{
	const Config *config = plan->config;
	G_GNUC_UNUSED g_autoptr(Activity) activity = activity_new("running the analysers");
	g_autoptr(GPtrArray) commands = program_compile_commands(plan->program, error);
	AnalyserRequest request = { .names = config->targets.scan,
				    .source = config->program.source,
				    .semgrep_rules = config->targets.semgrep_rules,
				    .commands = commands };

	return commands && analysers_run(plan->findings, &request, error);
}

static bool read_findings(Plan *plan, GError **error)
{
	const struct {
		char **values;
		bool (*read)(Findings *findings, const char *value, GError **error);
	} keys[] = {
		{ plan->config->targets.findings, findings_read },
		{ plan->config->targets.lines, findings_add_line },
		{ plan->config->targets.diffs, findings_read_diff },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		for (char **value = keys[i].values; *value; value++)
			if (!keys[i].read(plan->findings, *value, error))
				return false;
	return true;
}

/* An ambiguous frame, or a site that is not where it was said to be, changes what counts as the bug. */
static bool is_doubtful(const Target *target, const TargetFrame *frame, bool site)
{
	if (!frame->reason)
		return false;
	if (strstr(frame->reason, "ambiguous:"))
		return true;
	if (!target->report && ((const Finding *)target->findings->pdata[0])->source != FINDING_LINE)
		return false;
	return site && frame->resolution != FRAME_EXACT;
}

static void note_doubts(const GPtrArray *targets)
{
	unsigned count = 0;

	for (unsigned i = 0; i < targets->len; i++) {
		const Target *target = targets->pdata[i];
		const GArray *frames = target_last_state(target)->frames;

		for (unsigned j = frames->len; j-- > 0;) {
			const TargetFrame *frame = &g_array_index(frames, TargetFrame, j);

			if (is_doubtful(target, frame, j + 1 == frames->len) && count++ < MAX_NOTES)
				note("%s: frame %s: %s", target->id,
				     frame->reported.function ?: frame->function ?: frame->reported.file ?: "?",
				     frame->reason);
		}
	}
	if (count > MAX_NOTES)
		note("%u more frames are in doubt; 'ebfuzz plan' shows them all", count - MAX_NOTES);
}

static Program *find_program(Plan *plan, GError **error)
{
	const Config *config = plan->config;
	char **command = config->service.start[0] ? config->service.start : config->program.command;

	if (!daemon_configured_pid(config, &plan->pid, error))
		return NULL;
	if (plan->pid)
		return program_from_process(plan->pid, config->program.libraries, error);
	return (config->program.uses_probes ? program_from_command : program_find)(
		command, config->program.cwd, config->program.env, config->program.libraries, error);
}

static bool load_graph(Plan *plan, GError **error)
{
	G_GNUC_UNUSED g_autoptr(Activity) activity = activity_new("building the program's graph");
	const Config *config = plan->config;

	plan->graph = config->program.uses_probes ? graph_from_machine_code(plan->program, error)
						  : graph_load(plan->program, config->techniques.points_to, error);
	if (plan->graph && config_has_service(config))
		plan->graph->flags |= GRAPH_OF_SERVICE;
	return plan->graph;
}

bool plan_load_variant(Plan *plan, const Variant *variant, GError **error)
{
	if (variant) {
		value_store(&plan->config->program.command[0], g_strdup(variant_path(variant)));
		json_object_update_new(plan->needs, json_pack("{ss so}", "build", variant_flags(variant),
							      "build_script", json_text(variant_script(variant))));
	}
	plan->config->program.builds_variants &= !variant;
	g_ptr_array_set_size(plan->targets, 0);
	g_clear_pointer(&plan->graph, graph_free);
	g_clear_pointer(&plan->program, program_free);
	return (plan->program = find_program(plan, error)) && load_graph(plan, error);
}

static bool build_variant(Variant *variant, GError **error)
{
	G_GNUC_UNUSED g_autoptr(Activity) activity = activity_new("building the variant");

	return variant_build(variant, error);
}

/* `error` comes set, to what this build lacks. */
static bool switch_to_variant(Plan *plan, const char *flags, GError **error)
{
	g_autoptr(GError) failure = NULL;

	note("this build cannot show the report's fault, so ebfuzz builds and fuzzes a variant with %s", flags);

	g_autoptr(Variant) variant = variant_new(plan->program, plan->config->program.source, flags, &failure);
	if (!variant || !build_variant(variant, &failure)) {
		note("the variant cannot be built: %s", failure->message);
		return false;
	}
	g_clear_error(error);
	return plan_load_variant(plan, variant, error);
}

/* `logs` has the Reports of each file. */
static bool add_logs(Plan *plan, const GPtrArray *logs, GError **error)
{
	const Config *config = plan->config;
	g_autofree char *flags = NULL;

	for (unsigned i = 0; i < logs->len; i++)
		if (!add_reports(plan, config->targets.reports[i], logs->pdata[i],
				 config->program.builds_variants ? &flags : NULL, error))
			return flags && switch_to_variant(plan, flags, error) && add_logs(plan, logs, error);
	return true;
}

static bool parse_reports(Plan *plan, GPtrArray *logs, GError **error)
{
	for (char **path = plan->config->targets.reports; *path; path++) {
		GPtrArray *reports = reports_parse(*path, plan->program->executable, error);

		if (!reports)
			return false;
		g_ptr_array_add(logs, reports);
		if (plan->config->program.uses_probes)
			program_borrow_libraries(plan->program, reports);
	}
	return true;
}

/* Their addresses are those of the user's build, whichever is fuzzed. */
static bool resolve_reports(Plan *plan, const GPtrArray *logs, GError **error)
{
	for (unsigned i = 0; i < logs->len; i++)
		if (!reports_fit_graph(logs->pdata[i], plan->config->targets.reports[i], plan->graph, error))
			return false;
	return add_logs(plan, logs, error);
}

static bool has_function(const Graph *graph, const char *name)
{
	for (FunctionId id = 0; id < graph->function_count; id++)
		if (g_str_equal(graph_string(graph, graph->functions[id].name), name))
			return true;
	return false;
}

Plan *plan_new_empty(Config *config)
{
	Plan *plan = g_new(Plan, 1);

	*plan = (Plan){
		.config = config, .findings = findings_new(), .targets = targets_new(), .needs = json_object()
	};
	plan->findings->source = config->program.source;
	plan->findings->may_miss_program = *config->program.base;
	return plan;
}

Plan *plan_new(Config *config, GError **error)
{
	g_autoptr(Plan) plan = plan_new_empty(config);
	g_autoptr(GPtrArray) logs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	plan->program = find_program(plan, error);
	privileges_program_found();
	if (!plan->program || !read_findings(plan, error) || !parse_reports(plan, logs, error) ||
	    !load_graph(plan, error) || !plan_find_base(plan, error) || !resolve_reports(plan, logs, error))
		return NULL;
	if (*config->targets.scan && !run_analysers(plan, error))
		return NULL;
	if (!targets_add_findings(plan->targets, plan->graph, plan->findings, error) || !plan_aim_gate(plan, error))
		return NULL;
	if (!config->program.uses_probes && has_function(plan->graph, DRAFT_MARKER))
		json_object_set_new(plan->needs, "harness", json_string("drafted"));
	note_doubts(plan->targets);
	return framing_learn(config, error) ? g_steal_pointer(&plan) : NULL;
}

void plan_free(Plan *plan)
{
	g_ptr_array_unref(plan->targets);
	findings_free(plan->findings);
	g_clear_pointer(&plan->graph, graph_free);
	g_clear_pointer(&plan->program, program_free);
	g_clear_pointer(&plan->base, program_free);
	json_decref(plan->needs);
	config_free(plan->config);
	g_free(plan);
}
