#include "runner.h"

#include "arrays.h"
#include "fuzzer/exec/clock.h"

/* Runs between two samples, at least. */
#define RUNS_PER_SAMPLE 128

void find_free(Find *find)
{
	g_bytes_unref(find->input);
	g_bytes_unref(find->transcript);
	g_clear_pointer(&find->raised, g_array_unref);
	if (find->output)
		g_string_free(find->output, TRUE);
	g_free(find);
}

Runner *runner_new(Executor *executor, uint32_t max_counters, RunJudge *judge, void *context)
{
	Runner *runner = g_new0(Runner, 1);

	runner->executor = executor;
	runner->judge = judge;
	runner->judge_context = context;
	runner->counter_hits = g_new0(uint64_t, max_counters + 1);
	return runner;
}

void runner_free(Runner *runner)
{
	executor_free(runner->executor);
	g_queue_clear_full(&runner->finds, (GDestroyNotify)find_free);
	g_clear_error(&runner->error);
	for (size_t i = 0; i < RUNNER_SAMPLES; i++)
		g_bytes_unref(runner->samples[i]);
	g_free(runner->site_hits);
	g_free(runner->counter_hits);
	g_free(runner);
}

bool runner_start(Runner *runner, const Instrumentation *instrumentation, GError **error)
{
	runner->counter_count = instrumentation->counter_count;
	runner->site_count = instrumentation->site_count;
	runner->tiered_goal_count = instrumentation->goal_count;
	if (!executor_start(runner->executor, instrumentation, error))
		return false;
	if (runner->site_hits)
		return true;

	/* A site that start-up passes has run, though no input leads to it. */
	runner->site_hits = g_new0(uint64_t, runner->site_count + 1);
	FOR_EACH_HIT(i, runner_maps(runner), runner->site_count)
		runner->site_hits[i] = 1;
	return true;
}

const FeedbackMaps *runner_maps(const Runner *runner)
{
	return &executor_channel(runner->executor)->run;
}

unsigned runner_breadth(const Runner *runner)
{
	unsigned breadth = 0;

	FOR_EACH_HIT(i, runner_maps(runner), runner->counter_count)
		breadth++;
	return breadth;
}

bool runner_reached_goal(const Runner *runner)
{
	return feedback_tier(runner_maps(runner), runner->goal_count) == TIER_GOAL;
}

static Find *set_aside(Runner *runner, Input input, RunOutcome outcome)
{
	Find *find = g_new0(Find, 1);

	find->input = g_bytes_new(input.bytes, input.length);
	find->outcome = outcome;
	g_queue_push_tail(&runner->finds, find);
	return find;
}

void runner_keep_hang(Runner *runner, Input input)
{
	set_aside(runner, input, RUN_KILLED);
}

void runner_keep_crash(Runner *runner, Input input, GString *output)
{
	set_aside(runner, input, RUN_CRASHED)->output = output;
}

static void keep_if_wanted(Runner *runner, const RunResult *result, bool keep_anyway)
{
	const FeedbackMaps *maps = runner_maps(runner);
	g_autoptr(GArray) raised = numbers_new();
	Execution execution = { result->input, result->outcome, maps, feedback_tier(maps, runner->tiered_goal_count),
				raised };

	if (!runner->judge(runner->judge_context, &execution) && !keep_anyway)
		return;

	Find *find = set_aside(runner, result->input, result->outcome);
	find->tier = execution.tier;
	find->reaches_goal = runner_reached_goal(runner);
	find->raised = g_steal_pointer(&raised);
	runner->counts.kept += result->outcome != RUN_KILLED;
}

/* The last run of a batch that found nothing stands for all since the last sample. Old samples give way to new ones. */
static void take_sample(Runner *runner, const RunResult *result)
{
	uint64_t runs = runner->counts.runs - runner->runs_at_sample;
	GBytes **sample = &runner->samples[runner->counts.runs / RUNS_PER_SAMPLE % RUNNER_SAMPLES];

	if (runs < RUNS_PER_SAMPLE || result->runs == 1)
		return;
	runner->runs_at_sample = runner->counts.runs;
	FOR_EACH_HIT(i, runner_maps(runner), runner->counter_count)
		runner->counter_hits[i] += runs;
	g_bytes_unref(*sample);
	*sample = g_bytes_new(result->input.bytes, result->input.length);
}

static void keep_crash(Runner *runner, const RunResult *result)
{
	Find *find = set_aside(runner, result->input, RUN_CRASHED);
	Execution execution = { .input = result->input, .outcome = RUN_CRASHED, .maps = runner_maps(runner) };

	runner->counts.crashes++;
	find->raised = numbers_new();
	find->reaches_goal = runner_reached_goal(runner);
	find->is_news =
		result->outcome == RUN_CRASHED && result->has_news && runner->judge(runner->judge_context, &execution);
	find->output = executor_output(runner->executor);
	find->transcript = executor_transcript(runner->executor);
}

static void note_result(Runner *runner, const RunResult *result, bool keep_anyway)
{
	runner->counts.runs += result->runs;
	runner->counts.lost_runs += result->lost_runs;
	runner->counts.unrewindable_runs += result->unrewindable_runs;
	/* Triage judges the report, and the input is also fuzzed like any other. */
	if (result->has_new_ubsan_report && result->outcome != RUN_CRASHED)
		keep_crash(runner, result);
	if (result->outcome == RUN_CRASHED) {
		keep_crash(runner, result);
	} else if (result->outcome == RUN_KILLED) {
		runner->counts.timeouts++;
		if (result->has_news)
			keep_if_wanted(runner, result, false);
	} else if (result->has_news || keep_anyway) {
		keep_if_wanted(runner, result, keep_anyway);
	} else {
		take_sample(runner, result);
	}
}

void runner_flush(Runner *runner)
{
	RunResult result;

	while (executor_pending(runner->executor) && !runner->error &&
	       executor_run(runner->executor, &runner->options, &result, &runner->error)) {
		note_result(runner, &result, false);
		if (runner->options.deadline && clock_now() >= runner->options.deadline)
			break;
	}

	unsigned dropped = executor_pending(runner->executor);
	if (dropped && dropped <= runner->submitted)
		runner->first_dropped = MIN(runner->first_dropped, runner->numbers[runner->submitted - dropped]);
	runner->submitted = 0;
	executor_discard(runner->executor);
}

Draft runner_draft(Runner *runner, Input input, size_t capacity)
{
	Draft draft = { NULL, input.length, MAX(capacity, input.length) };

	while (!(draft.bytes = executor_reserve(runner->executor, draft.capacity)))
		runner_flush(runner);
	memcpy(draft.bytes, input.bytes, input.length);
	return draft;
}

void runner_submit(Runner *runner, const Draft *draft)
{
	runner->numbers[runner->submitted++] = runner->number;
	executor_commit(runner->executor, draft->length);
}

static RunOutcome run_alone(Runner *runner, Input input, bool keep_anyway)
{
	RunOptions options = runner->options;
	RunResult result;

	runner_flush(runner);
	options.deadline = 0;
	if (runner->error || !executor_run_one(runner->executor, input, &options, &result, &runner->error))
		return RUN_KILLED;
	note_result(runner, &result, keep_anyway);
	return result.outcome;
}

RunOutcome runner_try(Runner *runner, Input input)
{
	return run_alone(runner, input, false);
}

RunOutcome runner_keep(Runner *runner, Input input)
{
	return run_alone(runner, input, true);
}

void runner_count_sites(Runner *runner)
{
	uint32_t *hits = executor_channel(runner->executor)->site_hits;

	for (uint32_t i = 0; i < runner->site_count; i++)
		runner->site_hits[i] += hits[i];
	memset(hits, 0, runner->site_count * sizeof(*hits));
}
