/* What the executors of unmodified programs share: they fill the channel from uprobes, as the runtime would. */
#pragma once

#include "fuzzer/exec/executor_ops.h"
#include "probes.h"

/* Runs one input. `result` starts as zeros, and gets the outcome and the runs that could not be rewound. */
typedef bool InputRunner(Executor *executor, Input input, const RunOptions *options, RunResult *result, GError **error);

/* An executor's own structure starts with this. */
typedef struct ProbedRuns {
	ProbeSet *probes; /* borrowed */
	InputRunner *run_input;
	GArray *written_counters; /* by the last fast run */
	GArray *recent_times;	  /* of the fast runs since probes were last retired */
	double retired_at;	  /* by clock_now() */
} ProbedRuns;

/* Takes `runs`. */
void probed_runs_init(Executor *executor, ProbedRuns *runs, ProbeSet *probes, InputRunner *run_input);
void probed_runs_clear(Executor *executor);

/* Lays out the channel for the executor's instrumentation. */
void probed_runs_start(Executor *executor);

/* Puts what the probes have seen into the channel. Returns whether a fast run showed anything new. */
bool probed_runs_read(Executor *executor, bool is_logged);

/* Counts a run's seconds, and retires probes when it is time, or at once if the program `is_stuck`. */
void probed_runs_charge(ProbedRuns *runs, double seconds, bool is_stuck);

/* These are ExecutorOps. */
bool probed_runs_batch(Executor *executor, const RunOptions *options, RunResult *result, GError **error);
const struct tracker_execution *probed_runs_execution(const Executor *executor);
struct tracker_tables *probed_runs_tables(const Executor *executor);
ProbeCounts probed_runs_probes(const Executor *executor);
