/* Where the fuzzer is heading now. The techniques read it, and are told to refresh when it changes. */
#pragma once

#include "fuzzer/exec/layout.h"
#include "fuzzer/exec/tracking.h"

typedef struct {
	const Graph *graph;
	const GPtrArray *targets;
	bool *required; /* for each function; see required_functions() */
	bool *near;	/* for each function, whether it is marked in one of the next two */
	bool *inner; /* it holds one of the inner steps of an active target's state, or is called just before its site
		      */
	bool *frontier;	 /* it holds one of the foremost obstacles, or the next step of a state */
	bool *triggered; /* for each target */
	Layout *layout;
	DistanceTable *distances;

	const Tracking *tracking; /* of the tracing binary; borrowed */
	unsigned tracking_number; /* goes up whenever that changes */
	unsigned active_number;	  /* goes up whenever other targets become active */
	unsigned near_number;	  /* goes up whenever other functions may be near */

	double temperature; /* see annealing_temperature() */
	bool is_stalled;    /* nothing near the targets has been new for long, or no target is active */
	bool is_exploring;  /* every obstacle has been tried very often */
} Direction;

void direction_init(Direction *direction, const Graph *graph, const GPtrArray *targets);
void direction_clear(Direction *direction);

/* `is_active` has an element for each target. */
void direction_set_active(Direction *direction, const bool *is_active);

/* Takes a copy of `functions`, and returns whether that was a change. */
bool direction_set_frontier(Direction *direction, const bool *functions);

/* Whether a report that may be of a hang has yet to be reproduced. */
bool direction_wants_hang(const Direction *direction);

static inline bool direction_is_near(const Direction *direction, NodeId node)
{
	return direction->near[direction->graph->nodes[node].function];
}

/* Whether the time goes to new coverage anywhere, more than to the targets. */
static inline bool direction_is_loose(const Direction *direction)
{
	return direction->is_stalled || direction->is_exploring;
}

/* AFLGo's: 1 at the start of the `budget`, when distance does not count, and 1/20 when exploitation begins. */
double annealing_temperature(double seconds, double budget);
