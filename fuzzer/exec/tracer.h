/*
 * The tracing binary of the program, with every counter, comparison and probe alive. It is slow, and runs few
 * inputs.
 */
#pragma once

#include "executor.h"
#include "progress.h"

typedef struct Tracer Tracer;

Tracer *tracer_new(const Launch *launch, const Graph *graph, const GPtrArray *targets, GError **error);
void tracer_free(Tracer *tracer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracer, tracer_free)

/* Starts the copy, or starts it anew. Borrows `tracking`. */
bool tracer_start(Tracer *tracer, const Tracking *tracking, GError **error);

void tracer_configure(Tracer *tracer, RunMode mode, double timeout);
Executor *tracer_executor(const Tracer *tracer);

/* See fault_hooks(). */
const GArray *tracer_fault_hooks(const Tracer *tracer);

typedef enum {
	TRACE_PATH,
	TRACE_TO_DEAD_END, /* the path, with the run ended where a campaign would end it */
} TraceWhat;

/* Valid until the next run. */
typedef struct {
	RunOutcome outcome;
	Path path; /* with the program's start-up */
	Progress progress[TRACKER_TARGETS];
	NodeId dead_end;      /* where the run lost its last target, or GRAPH_NONE */
	double cost, seconds; /* see executor_work() and executor_time() */
	bool was_unrewindable;
} Trace;

/* NULL if `error` is set, or was already. */
const Trace *tracer_run(Tracer *tracer, Input input, TraceWhat what, GError **error);

/*
 * Runs the input, and returns each Compare that these hooks made, in the order of the run. A hook that runs very often
 * gives its first and its last ones. Valid until the next call, and empty if `error` is set. The margins of the fault
 * hooks come last, each side as an occurrence.
 */
const GArray *tracer_log_compares(Tracer *tracer, Input input, Span hooks, GError **error);

/* The same, but each hook is logged from this occurrence on. */
const GArray *tracer_log_from(Tracer *tracer, Input input, Span hooks, uint16_t occurrence, GError **error);

/* NodeId: those that the program ran before it first looked at the input. */
GArray *tracer_start_up(const Tracer *tracer);

/* The path and the whole log of an input, as copies. */
typedef struct {
	RunRecord run;
	Trace trace;
	GArray *nodes;
} Recording;

/* NULL if `error` is set, or was already. */
Recording *tracer_record(Tracer *tracer, Input input, GError **error);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* A number that each logged run through this block changes. */
uint32_t tracer_count(const Tracer *tracer, NodeId block);

RunOutcome tracer_last_outcome(const Tracer *tracer);
uint64_t tracer_runs(const Tracer *tracer);
