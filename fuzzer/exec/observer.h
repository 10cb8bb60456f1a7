/* The full copy of the program, with every counter, comparison and probe alive. It is slow, and runs few inputs. */
#pragma once

#include "executor.h"
#include "progress.h"

typedef struct Observer Observer;

Observer *observer_new(const Launch *launch, const Graph *graph, const GPtrArray *targets, GError **error);
void observer_free(Observer *observer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observer, observer_free)

/* Starts the copy, or starts it anew. Borrows `tracking`. */
bool observer_start(Observer *observer, const Tracking *tracking, GError **error);

void observer_configure(Observer *observer, RunMode mode, double timeout);
Executor *observer_executor(const Observer *observer);

typedef enum {
	OBSERVE_PATH,
	OBSERVE_COMPARES,
	OBSERVE_TO_DEAD_END, /* the path, with the run ended where a campaign would end it */
} ObserveWhat;

/* Valid until the next run. */
typedef struct {
	RunOutcome outcome;
	Path path; /* with the program's start-up; empty for OBSERVE_COMPARES */
	Progress progress[TRACKER_TARGETS];
	NodeId dead_end; /* where the run lost its last target, or GRAPH_NONE */
	double cost;
	bool was_unrewindable;
	const Compare *compares; /* in the program's memory: copy each before checking it */
	size_t compare_count;
} Observation;

/* NULL if `error` is set, or was already. */
const Observation *observer_run(Observer *observer, Input input, ObserveWhat what, GError **error);
