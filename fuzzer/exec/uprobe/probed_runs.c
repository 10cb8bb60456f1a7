#include "probed_runs.h"

#include "arrays.h"
#include "fuzzer/exec/clock.h"

G_STATIC_ASSERT(sizeof(struct family_compare) == sizeof(Compare) && FAMILY_COMPARES <= CHANNEL_MAX_COMPARES);

/* What the probes may add to a fast run's time, as a share of it. */
#define PROBE_OVERHEAD 0.1

/* Seconds and runs between retirements, at least. */
#define RETIRING_INTERVAL 0.25
#define RETIRING_RUNS 32

void probed_runs_init(Executor *executor, ProbedRuns *runs, ProbeSet *probes, InputRunner *run_input)
{
	executor->runs = runs;
	executor->counter_of = g_new0(uint32_t, probes->graph->node_count);
	*runs = (ProbedRuns){ .probes = probes,
			      .run_input = run_input,
			      .written_counters = numbers_new(),
			      .recent_times = g_array_new(FALSE, FALSE, sizeof(double)) };
}

void probed_runs_clear(Executor *executor)
{
	g_free(executor->counter_of);
	g_array_unref(executor->runs->written_counters);
	g_array_unref(executor->runs->recent_times);
	g_free(executor->runs);
}

void probed_runs_start(Executor *executor)
{
	const Instrumentation *instrumentation = &executor->instrumentation;

	executor_reset_channel(executor);
	for (uint32_t i = 0; instrumentation->is_tracing && i < instrumentation->counter_count; i++)
		executor->counter_of[instrumentation->counted[i]] = i + 1;
}

static gint compare_times(gconstpointer a, gconstpointer b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* By the median, which a hang or a busy machine does not move. */
void probed_runs_charge(ProbedRuns *runs, double seconds, bool is_stuck)
{
	GArray *times = g_array_append_val(runs->recent_times, seconds);

	if (!is_stuck && (times->len < RETIRING_RUNS || clock_now() < runs->retired_at + RETIRING_INTERVAL))
		return;
	g_array_sort(times, compare_times);
	probe_set_retire(runs->probes, g_array_index(times, double, times->len / 2) * times->len, PROBE_OVERHEAD);
	g_array_set_size(times, 0);
	runs->retired_at = clock_now();
}

static void read_trace(Executor *executor, bool is_logged)
{
	const struct family_shared *shared = family_shared(executor->runs->probes->family);
	Channel *channel = executor->channel;

	memset(channel->run.counters, 0, channel->counter_count);
	probe_set_read_path(executor->runs->probes, executor->counter_of, channel->run.counters);
	if (!is_logged)
		return;
	FOR_EACH_HIT(i, &channel->run, channel->counter_count)
		channel->wide_counters[i]++;
	channel->compare_count = MIN(shared->compare_count, FAMILY_COMPARES);
	memcpy(channel->compares, shared->compares, channel->compare_count * sizeof(Compare));
}

static bool read_feedback(Executor *executor)
{
	Channel *channel = executor->channel;
	FeedbackMaps *run = &channel->run;
	GArray *written = executor->runs->written_counters;
	bool is_new = false;

	probe_set_read_counters(executor->runs->probes, run, written);

	const FeedbackMaps *seen = &channel->seen[feedback_tier(run, channel->goal_count)];
	feedback_set_progress(run, probed_runs_execution(executor));
	for (unsigned slot = 0; slot < SLOTS_OF_TRACKER; slot++)
		is_new |= run->maxima[slot] > seen->maxima[slot];
	ARRAY_FOR_EACH(uint32_t, i, written) {
		is_new |= counter_bucket(run->counters[*i]) & ~seen->counters[*i];
		if (*i < channel->site_count)
			channel->site_hits[*i]++;
	}
	return is_new;
}

bool probed_runs_read(Executor *executor, bool is_logged)
{
	if (!executor->instrumentation.is_tracing)
		return read_feedback(executor);
	read_trace(executor, is_logged);
	return false;
}

bool probed_runs_batch(Executor *executor, const RunOptions *options, RunResult *result, GError **error)
{
	struct family_shared *shared = family_shared(executor->runs->probes->family);

	shared->first_logged_hook = options->logged_hooks.first;
	shared->logged_hook_count = options->logged_hooks.count;
	shared->first_logged_occurrence = options->first_logged_occurrence;
	*result = (RunResult){ 0 };
	do {
		InputSlice slice = executor->inputs[executor->next_input++];
		RunResult one = { 0 };

		result->input = (Input){ executor->channel->input_bytes + slice.offset, slice.length };
		if (!executor->runs->run_input(executor, result->input, options, &one, error))
			return false;
		result->outcome = one.outcome;
		result->has_news = probed_runs_read(executor, options->logged_hooks.count);
		result->runs += !executor_is_gone(executor);
		result->lost_runs += one.outcome == RUN_LOST;
		result->unrewindable_runs += one.unrewindable_runs;
	} while (executor_pending(executor) && result->outcome <= RUN_LOST && !result->has_news &&
		 (!options->deadline || clock_now() < options->deadline));
	return true;
}

const struct tracker_execution *probed_runs_execution(const Executor *executor)
{
	return &family_run(executor->runs->probes->family)->execution;
}

struct tracker_tables *probed_runs_tables(const Executor *executor)
{
	return &family_shared(executor->runs->probes->family)->tracker;
}

ProbeCounts probed_runs_probes(const Executor *executor)
{
	const ProbeSet *probes = executor->runs->probes;
	ProbeCounts counts = { probes->returning->len, probes->returning->len };

	ARRAY_FOR_EACH(ProbePoint, point, probes->points)
		counts.uprobes += probe_is_wanted(point);
	return counts;
}
