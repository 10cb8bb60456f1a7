/* The executor for a service. There is one process, so the fast and the tracing executor share its probes. */
#include "fuzzer/exec/clock.h"
#include "probed_program.h"
#include "probed_runs.h"

/*
 * The share of the time that attaching all retired probes may take, where it is only to see a path. Their hits, and
 * detaching them, take about twice as much again.
 */
#define RECALLING_SHARE 0.005

/* Logging comparisons calls back every retired probe, and the runs after it pay until those are detached again. */
#define TRACING_COST 6

static ProbedService *probed_of(const Executor *executor)
{
	return executor->launch->probed;
}

/* A path without its hot parts will do when finds come fast, but the solver needs every comparison. */
static bool arm(const Executor *executor, const RunOptions *options, GError **error)
{
	ProbedService *probed = probed_of(executor);
	double start = clock_now();

	if (!executor->instrumentation.is_tracing)
		return probe_set_arm(probed->probes, ARMED_FAST, error);
	if (probed->probes->arming != ARMED_ALL && !options->logged_hooks.count && start < probed->next_full_view)
		return probe_set_arm(probed->probes, ARMED_STEPS, error);

	bool armed = probe_set_arm(probed->probes, ARMED_ALL, error);
	probed->next_full_view = MAX(probed->next_full_view, start + (clock_now() - start) / RECALLING_SHARE);
	return armed;
}

static bool run_input(Executor *executor, Input input, const RunOptions *options, RunResult *result, GError **error)
{
	ProbedService *probed = probed_of(executor);
	struct family_shared *shared = family_shared(probed->probes->family);

	if (!arm(executor, options, error))
		return false;
	shared->touched_count = shared->compare_count = 0;

	double started = clock_now();
	bool ran = service_run(probed->service, input, options, &result->outcome, error);
	double took = clock_now() - started;
	probed->run_time += took;
	probe_set_ban_hot(probed->probes);

	/* It may be held up by the probes in a loop, for this request or an earlier one, and cannot wait for its turn.
	 */
	bool is_stuck = ran && result->outcome == RUN_KILLED;
	if (is_stuck || !executor->instrumentation.is_tracing)
		probed_runs_charge(executor->runs, took, is_stuck);
	return ran;
}

static bool open_service(Executor *executor, G_GNUC_UNUSED GError **error)
{
	probed_runs_init(executor, g_new(ProbedRuns, 1), probed_of(executor)->probes, run_input);
	return true;
}

/* The tracing executor says what is tracked, and the fast one what is counted. A replay has only the first. */
static bool start(Executor *executor, G_GNUC_UNUSED GError **error)
{
	const Instrumentation *instrumentation = &executor->instrumentation;
	ProbedService *probed = probed_of(executor);

	probed_runs_start(executor);
	if (instrumentation->is_tracing)
		probe_set_track(probed->probes, instrumentation->tracking,
				executor->launch->config->program.uretprobes == URETPROBES_ON);
	else
		probe_set_count(probed->probes, instrumentation);
	probed->has_fast_counters |= !instrumentation->is_tracing;
	if (!probed->has_fast_counters)
		probe_set_count_all(probed->probes);
	return true;
}

static bool run_batch(Executor *executor, const RunOptions *options, RunResult *result, GError **error)
{
	if (!probed_runs_batch(executor, options, result, error))
		return false;
	if (result->has_news)
		transcript_keep_last(service_transcript(probed_of(executor)->service));
	return true;
}

static bool check_input_is_read(Executor *executor, Input input, G_GNUC_UNUSED const RunOptions *options,
				GError **error)
{
	ProbedService *probed = probed_of(executor);

	return probe_set_arm(probed->probes, ARMED_FAST, error) && service_check(probed->service, input, error);
}

static GString *output_of(const Executor *executor)
{
	return service_output(probed_of(executor)->service);
}

static GBytes *transcript_of(const Executor *executor)
{
	return transcript_join(service_transcript(probed_of(executor)->service));
}

static double time_of(const Executor *executor)
{
	return probed_of(executor)->run_time;
}

static ProbeCounts probes_of(const Executor *executor)
{
	return executor->instrumentation.is_tracing ? probed_runs_probes(executor) : (ProbeCounts){ 0 };
}

static const char *name_of(G_GNUC_UNUSED const Executor *executor)
{
	return "service";
}

static bool is_gone(const Executor *executor)
{
	return probed_service_is_gone(probed_of(executor));
}

const ExecutorOps probed_service_ops = {
	.open = open_service,
	.close = probed_runs_clear,
	.start = start,
	.run = run_batch,
	.check_input_is_read = check_input_is_read,
	.execution = probed_runs_execution,
	.tables = probed_runs_tables,
	.output = output_of,
	.transcript = transcript_of,
	.time = time_of,
	.work = time_of,
	.probes = probes_of,
	.name = name_of,
	.is_gone = is_gone,
	.tracing_cost = TRACING_COST,
};
