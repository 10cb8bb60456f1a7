/* Chooses how the fuzzing binary is run, by measuring the program as it is now. */
#include "executors.h"
#include "fuzzer/core/coverage.h"
#include "fuzzer/exec/clock.h"

/* Seconds for timing one mode, for timing a loop, and for comparing rewinds with forks. */
#define TIMING_TIME 0.01
#define LOOP_TIMING_TIME 0.04
#define COMPARING_TIME 0.03

/* Seconds. No fork is faster, so none is timed against a mode that is. */
#define FASTEST_FORK 150e-6

/* Processor seconds for a run, which other load on the machine does not change. */
static double time_round(Runner *runner, const Input *samples, size_t count, size_t runs)
{
	uint64_t runs_before = runner->counts.runs;
	double before = executor_time(runner->executor);

	runner->options.deadline = clock_now() + TIMING_TIME;
	for (size_t i = 0; i < runs && clock_now() < runner->options.deadline; i++) {
		Draft draft = runner_draft(runner, samples[i % count], 0);

		runner_submit(runner, &draft);
	}
	runner_flush(runner);
	runner->options.deadline = 0;

	double spent = executor_time(runner->executor) - before;
	return spent > 0 ? spent / (double)MAX(runner->counts.runs - runs_before, 1) : TIMING_TIME;
}

/* The best of several rounds: a new worker is slow until its pages, and in a loop its heap, have been touched. */
static double time_mode(Runner *runner, RunMode mode, const Input *samples, size_t count)
{
	const size_t runs = MAX(RUNNER_SAMPLES / count, 1) * count;
	double deadline = clock_now() + (mode == MODE_LOOP ? LOOP_TIMING_TIME : TIMING_TIME), best = G_MAXDOUBLE;

	runner->options.mode = mode;
	runner->options.ends_lost_runs = mode != MODE_LOOP;
	for (unsigned round = 0; (round < 2 || clock_now() < deadline) && !runner->error; round++) {
		double time = time_round(runner, samples, count, runs);

		best = MIN(best, time);
	}
	return best;
}

static uint64_t behaviour(Runner *runner, RunMode mode, Input input)
{
	runner->options.mode = mode;
	runner->options.ends_lost_runs = false;

	RunOutcome outcome = runner_try(runner, input);
	return coverage_hash(runner_maps(runner), runner->counter_count) + outcome;
}

/* A program that differs from itself, by the clock or by chance, proves nothing. */
static bool differs_steadily(Runner *runner, Input input, uint64_t forked)
{
	const unsigned rounds = 4;

	for (unsigned i = 0; i < rounds; i++)
		if (behaviour(runner, MODE_FORK, input) != forked)
			return false;
	for (unsigned i = 0; i < rounds; i++)
		if (behaviour(runner, MODE_REWIND, input) == forked && i > 0)
			return false;
	return true;
}

static bool rewinds_faithfully(Runner *runner, const Input *samples, size_t count)
{
	g_autofree uint64_t *rewound = g_new(uint64_t, count);

	for (size_t i = 0; i < count; i++)
		rewound[i] = behaviour(runner, MODE_REWIND, samples[i]);

	double deadline = clock_now() + COMPARING_TIME;
	for (size_t i = count; i-- > 0 && clock_now() < deadline;) {
		uint64_t forked = behaviour(runner, MODE_FORK, samples[i]);

		if (forked != rewound[i] && differs_steadily(runner, samples[i], forked))
			return false;
	}
	return true;
}

static RunMode fastest_mode(Executors *executors, const Input *samples, size_t count)
{
	ExecutorChoice choice = executors->plan->config->campaign.executor;
	const struct {
		RunMode mode;
		bool is_allowed;
	} candidates[] = {
		{ MODE_LOOP, executors->may_loop },
		{ MODE_REWIND, executors->may_rewind },
		{ MODE_FORK, choice != EXECUTOR_REWIND || !executors->may_rewind },
	};
	RunMode best = MODE_FORK;

	executors->run_time = G_MAXDOUBLE;
	for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
		if (!candidates[i].is_allowed ||
		    (candidates[i].mode == MODE_FORK && executors->run_time < FASTEST_FORK))
			continue;

		double time = time_mode(executors->fuzzer->runner, candidates[i].mode, samples, count);
		if (time < executors->run_time) {
			best = candidates[i].mode;
			executors->run_time = time;
		}
	}
	return best;
}

void executors_guess_mode(Executors *executors)
{
	RunMode likeliest = executors->may_loop ? MODE_LOOP : executors->may_rewind ? MODE_REWIND : MODE_FORK;

	if (!executors->run_time && executor_has_modes(executors->fuzzer->runner->executor))
		executors->fuzzer->runner->options.mode = likeliest;
}

bool executors_calibrate(Executors *executors, const Input *samples, size_t count, GError **error)
{
	/* A service has one way to be run, and keeps its probes within their budget as it goes. */
	if (!executor_has_modes(executors->fuzzer->runner->executor))
		return true;

	Runner *runner = executors->fuzzer->runner;
	bool was_forking = executors->run_time && runner->options.mode == MODE_FORK;
	uint64_t unrewindable_before = runner->counts.unrewindable_runs;

	if (executor_channel(runner->executor)->snapshot_point != SNAPSHOT_LATE)
		executors->may_rewind = false;

	RunMode best = fastest_mode(executors, samples, count);
	if (best == MODE_REWIND && !rewinds_faithfully(runner, samples, count)) {
		note("a rewound run took another path than a forked one, so ebfuzz has stopped rewinding");
		executors->may_rewind = false;
		best = fastest_mode(executors, samples, count);
	}
	if (best == MODE_FORK && executors->may_rewind && !was_forking)
		note("forking for each run, since %s",
		     runner->counts.unrewindable_runs > unrewindable_before
			     ? "the program does what rewinding cannot undo, such as starting a thread or a child"
			     : "that is faster here than rewinding");
	runner->options.mode = best;
	runner->options.ends_lost_runs = true;
	fuzzer_set_timeout(executors->fuzzer, runner->options.timeout);
	return executors_choose_probes(executors, samples, count, error);
}
