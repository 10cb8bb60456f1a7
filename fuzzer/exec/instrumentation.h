/* What is brought to life in one private copy of the program. */
#pragma once

#include "channel.h"
#include "fault_hooks.h"
#include "loader/loader.h"
#include "tracking.h"

typedef struct {
	HookId hook;
	HookUse use;
	uint32_t tag;
} LiveHook;

/* For element `index` of fault_hooks(), whose maxima start at `slot`. A plain value is logged, and has none. */
LiveHook live_fault_hook(const GArray *fault_hooks, unsigned index, uint32_t slot);

/* A tracker that follows unmodified copies of the program. */
typedef struct {
	/* Writes the copies into the folder, probes them, and clears the execution. */
	bool (*attach)(void *context, const char *folder, GError **error);
	void *context;
	const struct tracker_execution *execution;
	int execution_fd;
} ForeignTracker;

/* All borrowed. */
typedef struct {
	const Graph *graph;
	const ForeignTracker *foreign; /* if it is set, only `warms_allocator` and `is_tracing` count too */
	const NodeId *counted;	       /* counter i counts this node */
	uint32_t counter_count, site_count, goal_count;
	uint32_t cost_slot;  /* the first of the maxima that get the run's cost, or 0 */
	const GArray *hooks; /* LiveHook */
	const Tracking *tracking;
	bool is_tracing;      /* the tracer's, whose counters tell the path */
	bool warms_allocator; /* speeds up rewinding, and slows down forks by the mappings that it adds */
} Instrumentation;

/* The counters that must not wrap: those of the sites, or all that tell a path. */
static inline uint32_t instrumentation_wide_count(const Instrumentation *instrumentation)
{
	return instrumentation->is_tracing ? instrumentation->counter_count : instrumentation->site_count;
}

/* The margins that its hooks may fill in. */
uint32_t instrumentation_margin_count(const Instrumentation *instrumentation);

/*
 * Writes the patched copies into `folder`, and attaches the tracker to them in place of whatever it was attached to.
 * With no `loader`, the tracker is set up in the channel for the runtime to host.
 */
bool instrumentation_apply(const Instrumentation *instrumentation, const char *folder, Loader *loader, Channel *channel,
			   GError **error);
