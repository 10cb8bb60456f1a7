#include "command.h"
#include "fuzzer/core/coverage.h"
#include "fuzzer/exec/clock.h"
#include "fuzzer/exec/input_files.h"
#include "fuzzer/exec/protocol/learning.h"
#include "fuzzer/exec/uprobe/probed_program.h"
#include "inspection.h"

#include <inttypes.h>

typedef struct {
	const Plan *plan;
	Inspection inspection;
	Result *result;
	bool *wanted;  /* for each target */
	bool *covered; /* for each node */
	json_t *runs;
} Replay;

static void replay_clear(Replay *replay)
{
	inspection_clear(&replay->inspection);
	g_clear_pointer(&replay->result, result_free);
	g_free(replay->wanted);
	g_free(replay->covered);
	json_decref(replay->runs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replay, replay_clear)

static bool start(Replay *replay, GError **error)
{
	const Plan *plan = replay->plan;

	replay->result = result_new(plan);
	replay->wanted = memset(g_new(bool, plan->targets->len), true, plan->targets->len);
	replay->covered = g_new0(bool, plan->graph->node_count);
	replay->runs = json_array();
	if (!inspection_start(&replay->inspection, plan, error))
		return false;

	const Executor *executor = tracer_executor(replay->inspection.tracer);
	replay->result->executor = executor_name(executor, replay->inspection.mode);
	replay->result->uprobes = executor_probes(executor).uprobes;
	replay->result->uretprobes = executor_probes(executor).uretprobes;
	return true;
}

static void note_path(Replay *replay, const Trace *seen)
{
	g_autoptr(GArray) path =
		g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(NodeId)), seen->path.nodes, seen->path.count);
	unsigned tracked = 0;

	for (size_t i = 0; i < seen->path.count; i++)
		replay->covered[seen->path.nodes[i]] = true;
	for (size_t i = 0; i < replay->result->target_count; i++) {
		TargetResult *result = &replay->result->targets[i];

		if (tracked < replay->inspection.tracking->target_count &&
		    replay->inspection.tracking->targets[tracked].target == result->target)
			result_note_progress(result, seen->progress[tracked++], path);
		else
			result_note_progress(result, progress_from_path(result->target, seen->path), path);
		result_note_hits(result, result->hits + path_holds_any(seen->path, target_arrivals(result->target)));
	}
}

static void note_run(Replay *replay, const char *path, const Trace *seen)
{
	static const char *const outcomes[] = { "finished", "terminated-early", "crashed", "killed" };
	const Channel *channel = executor_channel(tracer_executor(replay->inspection.tracer));
	g_autofree char *name = g_utf8_make_valid(path, -1);
	g_autofree char *coverage = g_strdup_printf(
		"%016" PRIx64, coverage_hash(&channel->run, MIN(channel->counter_count, CHANNEL_MAX_COUNTERS)));

	json_array_append_new(replay->runs,
			      json_pack("{ss sf ss ss sb}", "input", name, "score", seen->progress[0].score, "outcome",
					outcomes[seen->outcome], "coverage", coverage, "rewound",
					channel->mode == MODE_REWIND && !seen->was_unrewindable));
	replay->result->executions++;
	replay->result->terminated_early += seen->outcome == RUN_LOST;
	note_path(replay, seen);
}

static bool note_verdicts(Replay *replay, const char *path, Input input, bool has_crashed, GError **error)
{
	g_autoptr(GString) output = executor_output(tracer_executor(replay->inspection.tracer));
	g_autoptr(Verification) verification =
		verify(replay->inspection.verifier, input, replay->wanted, has_crashed, error);

	if (!verification)
		return false;
	if (probed_service_is_gone(replay->inspection.launch->probed) && !verification->matched) {
		verification_free(verification);
		verification = verify_as_seen(replay->inspection.verifier, output, replay->wanted);
	}
	for (size_t i = 0; i < replay->result->target_count; i++) {
		TargetResult *result = &replay->result->targets[i];

		if (verification->matches[i] && verification_verdict(verification, i) < result->verdict) {
			result->verdict = verification_verdict(verification, i);
			g_free(result->input);
			result->input = g_strdup(path);
			result_note_reports(result, verification->reports);
		}
	}
	if (!verification->matched && verification->reports->len) {
		OtherCrash *group = result_note_other_crash(replay->result, verification->reports, verification->near);

		group->input = group->input ?: g_strdup(path);
	}
	return true;
}

/* A fresh process costs more than all the rest, and a corpus is mostly inputs that end well. */
static bool is_suspect(const Replay *replay, const Trace *seen)
{
	const Launch *launch = replay->inspection.launch;

	if (seen->outcome != RUN_FINISHED)
		return seen->outcome != RUN_KILLED || launch_hunts(launch, FAULT_HANG);

	g_autoptr(GString) output =
		launch->watches_ubsan ? executor_output(tracer_executor(replay->inspection.tracer)) : NULL;
	return output && strstr(output->str, "runtime error:");
}

static bool replay_input(Replay *replay, const char *path, Input input, bool is_one_of_many, GError **error)
{
	const Trace *seen = tracer_run(replay->inspection.tracer, input, TRACE_TO_DEAD_END, error);

	if (!seen)
		return false;
	note_run(replay, path, seen);
	if (is_one_of_many && !is_suspect(replay, seen))
		return true;
	return note_verdicts(replay, path, input, seen->outcome == RUN_CRASHED, error);
}

static bool replay_file(Replay *replay, const char *path, bool is_one_of_many, GError **error)
{
	g_autoptr(GPtrArray) inputs = inputs_read(replay->plan->config, path, error);

	for (unsigned i = 0; inputs && i < inputs->len; i++)
		if (!replay_input(replay, path, input_of(inputs->pdata[i]), is_one_of_many || inputs->len > 1, error))
			return false;
	return inputs;
}

static bool is_covered(const void *replay, NodeId node)
{
	return ((const Replay *)replay)->covered[node];
}

static void finish(Replay *replay, double started)
{
	result_explain(replay->result, is_covered, replay);
	replay->result->seconds = clock_now() - started;
	for (size_t i = 0; i < replay->result->target_count; i++)
		replay->result->targets[i].seconds = replay->result->seconds;
}

static int run(const Arguments *arguments, GError **error)
{
	double started = clock_now();
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	for (char **operand = arguments->operands + 1; *operand; operand++)
		if (!seeds_list(paths, *operand, error))
			return STATUS_ERROR;
	if (!paths->len) {
		fail(error, "there is no file in %s; name an input, or a folder of them", arguments->operands[1]);
		return STATUS_ERROR;
	}

	g_autoptr(Plan) plan = plan_to_run(arguments, error);
	g_auto(Replay) replay = { .plan = plan };
	if (!plan || !start(&replay, error))
		return STATUS_ERROR;
	replay.result->setup_seconds = clock_now() - started;
	for (unsigned i = 0; i < paths->len; i++)
		if (!replay_file(&replay, paths->pdata[i], paths->len > 1, error))
			return STATUS_ERROR;
	finish(&replay, started);

	if (arguments->json) {
		json_t *json = result_to_json(replay.result);

		json_object_set(json, "runs", replay.runs);
		print_json(json);
	} else {
		result_print(replay.result, NULL, plan->config->program.source);
	}
	return result_status(replay.result, arguments->check);
}

const Command command_replay = {
	.name = "replay",
	.operands = "CONFIG INPUT",
	.summary = "Run an input, or folders of them, and show how near it comes to the targets",
	.example = "sudo ebfuzz replay config.ini out/reproducers/parse_row-5f1c",
	.min_operands = 2,
	.max_operands = G_MAXUINT,
	.options = OPTION_JSON | OPTION_SET | OPTION_CHECK,
	.run = run,
};
