/* Measures the program as it is now, to choose the executor and the probes. */
#include "fuzzer/exec/clock.h"
#include "rig.h"

/* Seconds for one hit of a uprobe on a NOP, with the tracker's program. */
#define PROBE_COST 1e-6

/* The share of a run's time that probes may take. Mutants hit more or fewer than samples, so this leaves a margin. */
#define PROBE_SHARE 0.05

/* Seconds for timing one executor, and for comparing rewinds with forks. */
#define TIMING_TIME 0.015
#define COMPARING_TIME 0.03

/* Seconds. A persistent harness that is ended early needs a new process, which pays only for runs longer than this. */
#define WORKER_START_COST 2e-3

/* Seconds for a run. */
static double time_mode(Runner *runner, RunMode mode, const Input *samples, size_t count)
{
	double start = clock_now();

	runner->options.mode = mode;
	runner->options.ends_lost_runs = mode != MODE_LOOP;
	/* A new worker's first runs fault its pages in. */
	for (size_t i = 0; i < count && mode != MODE_FORK && clock_now() < start + TIMING_TIME; i++)
		runner_try(runner, samples[i]);

	uint64_t runs_before = runner->counts.runs;
	start = clock_now();
	for (size_t batch = count; batch && !runner->error;
	     batch = clock_now() < start + TIMING_TIME / 2 ? 2 * batch : 0) {
		for (size_t i = 0; i < batch; i++) {
			Draft draft = runner_draft(runner, samples[i % count], 0);

			runner_submit(runner, &draft);
		}
		runner_flush(runner);
	}
	return (clock_now() - start) / (double)MAX(runner->counts.runs - runs_before, 1);
}

static uint64_t behaviour(Runner *runner, RunMode mode, Input input)
{
	runner->options.mode = mode;
	runner->options.ends_lost_runs = false;

	RunOutcome outcome = runner_try(runner, input);
	return feedback_hash(runner_feedback(runner), runner->counter_count) + outcome;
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

static void check_rewinding(Rig *rig, const Input *samples, size_t count)
{
	if (!rig->may_rewind || rewinds_faithfully(rig->runner, samples, count))
		return;
	note("a rewound run took another path than a forked one, so ebfuzz has stopped rewinding");
	rig->may_rewind = false;
}

static void choose_mode(Rig *rig, const Input *samples, size_t count)
{
	Runner *runner = rig->runner;
	ExecutorChoice choice = rig->aim->config->campaign.executor;
	bool is_first = rig->run_time == 0, was_rewinding = runner->options.mode == MODE_REWIND;

	check_rewinding(rig, samples, count);

	/* A loop cannot tell which run leaked. */
	const bool allowed[] = {
		[MODE_FORK] = choice != EXECUTOR_REWIND || !rig->may_rewind,
		[MODE_LOOP] =
			choice == EXECUTOR_AUTO && rig->launch->is_harness && !launch_hunts(rig->launch, FAULT_LEAK),
		[MODE_REWIND] = rig->may_rewind && !launch_hunts(rig->launch, FAULT_LEAK),
	};
	uint64_t unrewindable_before = runner->counts.unrewindable_runs;
	RunMode best = MODE_FORK;
	double best_time = G_MAXDOUBLE;
	for (RunMode mode = 0; mode < G_N_ELEMENTS(allowed); mode++) {
		if (!allowed[mode] && (mode != MODE_FORK || allowed[MODE_REWIND]))
			continue;

		double time = time_mode(runner, mode, samples, count);
		if (time < best_time) {
			best = mode;
			best_time = time;
		}
	}
	if (best == MODE_FORK && allowed[MODE_REWIND] && (is_first || was_rewinding))
		note("forking for each run, since %s",
		     runner->counts.unrewindable_runs > unrewindable_before
			     ? "the program does what rewinding cannot undo, such as starting a thread or a child"
			     : "that is faster here than rewinding");
	runner->options.mode = best;
	runner->options.ends_lost_runs = true;
	rig->run_time = best_time;
	rig_set_timeout(rig, runner->options.timeout);
}

static Tracking *choose_probes(Rig *rig, const Input *samples, size_t count)
{
	uint32_t *hits = executor_tables(observer_executor(rig->observer))->hits;
	bool with_dead_ends = rig->runner->options.mode != MODE_LOOP || rig->run_time > WORKER_START_COST;

	memset(hits, 0, rig->tracking->events->len * sizeof(*hits));
	for (size_t i = 0; i < count && rig->tracking->events->len; i++)
		observer_run(rig->observer, samples[i], OBSERVE_PATH, &rig->runner->error);
	return tracking_within_budget(rig->tracking, hits, (double)count * rig->run_time * PROBE_SHARE / PROBE_COST,
				      with_dead_ends);
}

bool rig_calibrate(Rig *rig, const Input *samples, size_t count, GError **error)
{
	choose_mode(rig, samples, count);
	return rig_set_fast_tracking(rig, choose_probes(rig, samples, count), error);
}
