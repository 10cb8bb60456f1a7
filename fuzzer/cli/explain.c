#include "fuzzer/triage/explain.h"

#include "command.h"
#include "fuzzer/exec/input_files.h"
#include "fuzzer/output/json_text.h"
#include "fuzzer/output/outcome.h"
#include "fuzzer/output/stored.h"
#include "inspection.h"

#include <stdio.h>

/* Seconds for each search of one explanation. */
#define SEARCH_TIME 5.0

/* Of many findings, the first so many that are open are explained. */
#define MAX_FINDINGS 12

/* Of each job's queue, the latest so many inputs are looked at. */
#define MAX_QUEUED 2000

typedef struct {
	const Explainer *explainer;
	const char *output; /* the folder, or NULL if an input was named */
	json_t *saved;	    /* the campaign's targets by id, or NULL */
	GPtrArray *inputs, *paths;
} Session;

static bool add_input(const Session *session, const char *path, GError **error)
{
	GBytes *input = seed_read(path, error);

	if (input) {
		g_ptr_array_add(session->inputs, input);
		g_ptr_array_add(session->paths, g_strdup(path));
	}
	return input;
}

static void add_queues(const Session *session)
{
	g_autoptr(GPtrArray) jobs = outcome_jobs(session->output);

	for (unsigned i = 0; i < jobs->len; i++) {
		g_autofree char *job = g_build_filename(session->output, jobs->pdata[i], NULL);
		g_autoptr(GPtrArray) names = file_names(job, "queue");

		for (unsigned j = names->len - MIN(names->len, MAX_QUEUED); j < names->len; j++) {
			g_autofree char *path = g_build_filename(job, "queue", names->pdata[j], NULL);

			add_input(session, path, NULL);
		}
	}
}

static bool read_campaign(Session *session, GError **error)
{
	if (!file_exists(session->output, RESULT_FILE))
		return fail(error,
			    "there is no campaign in %s to explain; start one with 'ebfuzz run', or name an input",
			    session->output);

	g_autoptr(json_t) result = outcome_result(session->output, error);
	session->saved = result ? index_by_id(json_object_get(result, "targets")) : NULL;
	add_queues(session);
	return result;
}

/* The campaign's own choice for a target if it has made one, else the nearest in its queues. */
static GBytes *input_for(const Session *session, const Target *target, char **path)
{
	const json_t *saved = json_object_get(session->saved, target->id);
	const char *name = member_text(saved, "input") ?: nearest_input_of(saved);
	GBytes *input = name ? stored_input(session->output, name, NULL) : NULL;
	unsigned index = 0;

	if (input) {
		*path = g_build_filename(session->output, name, NULL);
		return input;
	}
	if (!(input = explain_choose_input(session->explainer, target, session->inputs)))
		return NULL;
	g_ptr_array_find(session->inputs, input, &index);
	*path = g_strdup(session->paths->pdata[index]);
	return g_bytes_ref(input);
}

static Verdict verdict_of(const Explainer *explainer, size_t index, GBytes *input)
{
	const GPtrArray *targets = explainer->plan->targets;
	const Trace *trace = tracer_run(explainer->tracer, input_of(input), TRACE_PATH, explainer->error);
	bool has_arrived = trace && path_holds_any(trace->path, target_arrivals(targets->pdata[index]));

	if (trace && trace->outcome == RUN_CRASHED) {
		g_autofree bool *wanted = memset(g_new(bool, targets->len), true, targets->len);
		g_autoptr(Verification) verification =
			verify(explainer->verifier, input_of(input), wanted, false, explainer->error);

		if (verification && verification->matches[index])
			return verification_verdict(verification, index);
	}
	return has_arrived ? VERDICT_REACHED : VERDICT_NOT_REACHED;
}

static json_t *explain_target(const Session *session, size_t index)
{
	const Explainer *explainer = session->explainer;
	const Target *target = explainer->plan->targets->pdata[index];
	g_autofree char *path = NULL;
	g_autoptr(GBytes) input = input_for(session, target, &path);

	if (!input)
		return NULL;

	Verdict verdict = verdict_of(explainer, index, input);
	json_t *explanation = verdict_is_triggered(verdict) ? explain_reproducer(explainer, input)
							    : explain_miss(explainer, target, input,
									   session->output ? session->inputs : NULL);
	if (explanation)
		json_object_update_new(explanation,
				       json_pack("{so so so sI ss so}", "id", json_text(target->id), "function",
						 json_text(target->function), "file", json_text(target->file), "line",
						 (json_int_t)target->line, "verdict", verdict_name(verdict), "input",
						 json_text(path)));
	return explanation;
}

static json_t *explain_all(const Session *session)
{
	const GPtrArray *targets = session->explainer->plan->targets;
	json_t *explained = json_array();
	unsigned findings = 0;

	for (size_t i = 0; i < targets->len && !*session->explainer->error; i++) {
		const Target *target = targets->pdata[i];

		if (!target_takes_work(target) || (!target->report && findings++ >= MAX_FINDINGS))
			continue;

		json_t *explanation = explain_target(session, i);
		if (explanation)
			json_array_append_new(explained, explanation);
	}
	if (findings > MAX_FINDINGS)
		note("only the first %d of %u findings are explained; name another with --set targets.line=FILE:LINE "
		     "in a config of its own",
		     MAX_FINDINGS, findings);
	return explained;
}

static void print_explained(const json_t *explained)
{
	json_t *each;
	size_t i;

	json_array_foreach(explained, i, each) {
		g_autofree char *text = g_strdup_printf(
			"%s: %s\n  input: %s\n  %s\n", member_text(each, "verdict"), member_text(each, "id"),
			path_shorten(member_text(each, "input"), NULL), member_text(each, "text"));
		g_autofree char *safe = printable(text);

		fputs(safe, stdout);
	}
}

static json_t *explain_plan(const Plan *plan, const char *path, GError **error)
{
	g_auto(Inspection) inspection = { 0 };
	g_autoptr(Listing) listing = listing_new(plan->config->program.source);
	g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	Session session = { NULL, path ? NULL : plan->config->campaign.output, NULL, inputs, paths };
	bool has_inputs = path ? add_input(&session, path, error) : read_campaign(&session, error);
	g_autoptr(json_t) saved = session.saved;

	if (!has_inputs || !inspection_start(&inspection, plan, error))
		return NULL;
	session.explainer =
		&(Explainer){ plan, inspection.tracer, inspection.tracking, inspection.verifier, listing, SEARCH_TIME,
			      error };

	g_autoptr(json_t) explained = explain_all(&session);
	if (!*error && !json_array_size(explained))
		fail(error, "%s holds no input for these targets; run a campaign for longer, or name an input",
		     session.output ?: path);
	return *error ? NULL : g_steal_pointer(&explained);
}

static int run(const Arguments *arguments, GError **error)
{
	g_autoptr(Plan) plan = plan_to_run(arguments, error);

	if (plan && config_has_service(plan->config))
		fail(error, "explain would send the service thousands of requests; 'ebfuzz replay' shows how far an "
			    "input gets");

	g_autoptr(json_t) explained = *error ? NULL : explain_plan(plan, arguments->operands[1], error);
	if (!explained)
		return STATUS_ERROR;
	if (arguments->json)
		print_json(json_pack("{sO}", "targets", explained));
	else
		print_explained(explained);
	return STATUS_OK;
}

const Command command_explain = {
	.name = "explain",
	.operands = "CONFIG [INPUT]",
	.summary = "Say what stops an input or the campaign's best, and which bytes decide that",
	.example = "sudo ebfuzz explain config.ini",
	.min_operands = 1,
	.max_operands = 2,
	.options = OPTION_JSON | OPTION_SET,
	.run = run,
};
