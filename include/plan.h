/* What the graph says about reaching the targets: required code, dead ends and distances. */
#pragma once

#include "flows.h"
#include "targets.h"

/* For each function, whether it may run before a state of some target is reached (SDFuzz, Algorithm 1). */
bool *required_functions(const Graph *graph, const GPtrArray *targets);

/* A node from which no run can go on to a crash that target_match() accepts. */
typedef struct {
	NodeId node;
	/*
	 * 0: whatever the stack. Otherwise only if the frames that called this node's function are exactly the first
	 * `depth` steps of the target's last state, each called by the one before.
	 */
	unsigned depth;
} DeadEnd;

/* DeadEnd: the first such nodes on each path. Empty when nothing can be ruled out, as for a leak. */
GArray *dead_ends(const Graph *graph, const Target *target);

/* The nodes that are dead ends for all of `targets`, whatever the stack. Takes about as long as for one target. */
GArray *shared_dead_ends(const Graph *graph, const GPtrArray *targets);

#define DISTANCE_NONE (-1.0)

/* The nodes that a run went through. A node counts if it, or the start of its block, is listed. */
typedef struct {
	const NodeId *nodes; /* ascending */
	size_t count;
} Path;

bool path_holds(const Graph *graph, Path path, NodeId node);

/* Distances from each deviation block to the active targets, by call-site weights (SDFuzz, Formulas 2 and 3). */
typedef struct DistanceTable DistanceTable;

DistanceTable *distance_table_new(const Graph *graph, const GPtrArray *targets);
void distance_table_free(DistanceTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DistanceTable, distance_table_free)

/* `active` has an element for each target. At first all are. Does no work if nothing changes. */
void distance_table_set_active(DistanceTable *table, const bool *active);

/* WindRanger's weight for how hard the condition of `branch` is. Its distance is multiplied by that; at first by 1. */
void distance_table_set_difficulty(DistanceTable *table, NodeId branch, unsigned difficulty);
unsigned distance_table_difficulty(const DistanceTable *table, NodeId branch);

/* The mean distance of the blocks where a run deviated and the sites that it reached, or DISTANCE_NONE. */
double distance_of_path(const DistanceTable *table, Path path);

/* A branch, and the successor that it is wanted to go to. */
typedef struct {
	NodeId branch, way;
} Turn;

/*
 * The branch that keeps a path from one of the target's states: the node on the path that is nearest to the outermost
 * step off it. Both are GRAPH_NONE if there is none, as when the path holds every step.
 */
Turn blocking_branch(const Graph *graph, const Target *target, unsigned state, Path path);

/*
 * A function that runs several times may leave sooner in the call that counts than in another, which a path cannot
 * show. This is where the run left `turn`'s function by a way that `ahead`, a run that got further, never took; or else
 * `turn` itself.
 */
Turn turn_away_from(const Graph *graph, Turn turn, Path path, Path ahead);

/* Code that has not run, and that may set what a branch tests so that it goes the wanted way. */
typedef struct {
	NodeId node;
	unsigned remoteness; /* 0 if it sets that very variable to a value that will do */
} Prerequisite;

/* For the branch whose wanted successor is `way`. */
GArray *prerequisites(const Graph *graph, NodeId way, NodeTest *has_run, const void *context);

/* NodeId: where the address of a function is stored or passed on, so that it can be called through a pointer. */
GArray *address_takers(const Graph *graph, FunctionId function);

/* The innermost source place of a node's last instruction, its branch or call, for messages. */
Frame node_frame(const Graph *graph, NodeId node);
