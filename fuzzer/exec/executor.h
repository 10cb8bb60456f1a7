/* Runs batches of inputs on the program, in one of the ways that executor_ops.h lists. */
#pragma once

#include "input.h"
#include "instrumentation.h"
#include "launch.h"

typedef struct Executor Executor;

Executor *executor_new(const Launch *launch, GError **error);
void executor_free(Executor *executor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Executor, executor_free)

/* Starts the program up to its snapshot, in place of any earlier start. Borrows what `instrumentation` points to. */
bool executor_start(Executor *executor, const Instrumentation *instrumentation, GError **error);

/* The last run's feedback and comparisons are here. At first the counters are those of the program's start-up. */
Channel *executor_channel(const Executor *executor);
const struct tracker_execution *executor_execution(const Executor *executor);
struct tracker_tables *executor_tables(const Executor *executor);

/* Room for the batch's next input, or NULL if the batch is too full. */
uint8_t *executor_reserve(Executor *executor, size_t capacity);
/* Adds what was written there. */
void executor_commit(Executor *executor, size_t length);

/* Inputs that have been added and not yet run. */
unsigned executor_pending(const Executor *executor);
void executor_discard(Executor *executor);

typedef struct {
	RunMode mode;
	double timeout;	 /* processor seconds for one run */
	double deadline; /* by clock_now(): no run is started after it; 0 for none */
	bool ends_lost_runs;
	Span logged_hooks; /* whose comparisons are logged; an executor may log more if there are any */
	uint16_t first_logged_occurrence;
} RunOptions;

/* Of the runs in one call, and of the last of them. */
typedef struct {
	unsigned runs, lost_runs, unrewindable_runs;
	RunOutcome outcome;
	bool has_news;
	bool has_new_ubsan_report; /* and went on after it */
	Input input;		   /* valid until the next input is added */
} RunResult;

/*
 * Runs pending inputs until one crashes, is killed or shows news, or none is left or the deadline has passed. Those are
 * results; false means that ebfuzz itself failed.
 */
bool executor_run(Executor *executor, const RunOptions *options, RunResult *result, GError **error);

/* Runs this input alone. None may be pending. */
bool executor_run_one(Executor *executor, Input input, const RunOptions *options, RunResult *result, GError **error);

/* Fails, with the program's output, if it ends without a look at this input, which must not be empty. */
bool executor_check_input_is_read(Executor *executor, Input input, const RunOptions *options, GError **error);

/* What the last run wrote to standard error. */
GString *executor_output(const Executor *executor);

/* For a service, its requests up to the last run, as one input. NULL where runs cannot affect each other. */
GBytes *executor_transcript(const Executor *executor);

/* Processor seconds that the program has used since it started. */
double executor_time(const Executor *executor);

/* Grows with the program's work, by about 1 for each second. See watchdog_work(). */
double executor_work(const Executor *executor);

typedef struct {
	unsigned uprobes, uretprobes;
} ProbeCounts;

/* Those that were attached for its last start, retired ones included. */
ProbeCounts executor_probes(const Executor *executor);

/* For result.json. */
const char *executor_name(const Executor *executor, RunMode mode);

/* Whether the program has ended for good, as a service that cannot be restarted may. */
bool executor_is_gone(const Executor *executor);

/* Whether it can run the program in each RunMode. If not, it has one way and ignores the mode. */
bool executor_has_modes(const Executor *executor);

/* The seconds that a second of tracing costs in all, since it may slow the runs that follow it. At least 1. */
double executor_tracing_cost(const Executor *executor);
