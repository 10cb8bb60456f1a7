#include "direction.h"

#include "arrays.h"
#include "fault_hooks.h"

#include <math.h>

/* Steps further out than this are in a fault's surroundings, such as main. */
#define INNER_STEPS 3

/* The functions that count as a site's helpers: how they are found, and how many. One with more callers serves all. */
#define HELPER_DEPTH 3
#define MOST_HELPERS 12
#define MOST_HELPER_CALLERS 8

/* Annealing turns to exploitation after this share of the budget, and after this many seconds at the latest. */
#define ANNEALING_SHARE 0.25
#define LONGEST_ANNEALING 600.0

void direction_init(Direction *direction, const Graph *graph, const GPtrArray *targets)
{
	*direction = (Direction){
		.graph = graph,
		.targets = targets,
		.required = required_functions(graph, targets),
		.near = g_new0(bool, graph->function_count),
		.inner = g_new0(bool, graph->function_count),
		.frontier = g_new0(bool, graph->function_count),
		.triggered = g_new0(bool, targets->len),
		.distances = distance_table_new(graph, targets),
		.temperature = 1,
	};
	direction->layout = layout_new(graph, targets, direction->required);
}

void direction_clear(Direction *direction)
{
	g_free(direction->required);
	g_free(direction->near);
	g_free(direction->inner);
	g_free(direction->frontier);
	g_free(direction->triggered);
	layout_free(direction->layout);
	distance_table_free(direction->distances);
}

static void mark_helpers(Direction *direction, NodeId node, unsigned depth, unsigned *room)
{
	const Graph *graph = direction->graph;

	SPAN_FOR_EACH(i, graph->nodes[node].callees) {
		const Function *callee = &graph->functions[graph->links[i]];

		if (!*room || direction->inner[graph->links[i]] || callee->flags & FUNCTION_OUTSIDE ||
		    callee->callers.count > MOST_HELPER_CALLERS || graph->nodes[node].callees.count > 1)
			continue;
		direction->inner[graph->links[i]] = true;
		--*room;
		SPAN_FOR_EACH(inner, callee->nodes)
			if (depth > 1)
				mark_helpers(direction, inner, depth - 1, room);
	}
}

/* What is called just before a site, or before the call that leads there, computes the values that fail at it. */
static void mark_site_helpers(Direction *direction, const Target *target)
{
	g_autoptr(GArray) nodes = nodes_before_site(direction->graph, target);
	unsigned room = MOST_HELPERS;

	ARRAY_FOR_EACH(NodeId, node, nodes)
		mark_helpers(direction, *node, HELPER_DEPTH, &room);
}

/* How many outer steps of a state are in the same functions as those of the fault. */
static unsigned shared_steps(const Graph *graph, const TargetState *state, const TargetState *fault)
{
	unsigned count = 0;

	while (count < MIN(state->steps->len, fault->steps->len) &&
	       step_function(graph, &g_array_index(state->steps, Step, count)) ==
		       step_function(graph, &g_array_index(fault->steps, Step, count)))
		count++;
	return count;
}

static void mark_inner(Direction *direction, const TargetState *state, const TargetState *fault)
{
	/* The inner steps of an allocation are mostly an allocator's wrappers, so all count from where it parts from
	 * the fault. */
	unsigned count = state->role == ROLE_FAULT
				 ? INNER_STEPS
				 : state->steps->len + 1 - shared_steps(direction->graph, state, fault);

	for (unsigned i = state->steps->len - MIN(count, state->steps->len); i < state->steps->len; i++)
		direction->inner[step_function(direction->graph, &g_array_index(state->steps, Step, i))] = true;
}

static void join_near(Direction *direction)
{
	for (FunctionId id = 0; id < direction->graph->function_count; id++)
		direction->near[id] = direction->inner[id] || direction->frontier[id];
}

bool direction_set_frontier(Direction *direction, const bool *functions)
{
	size_t size = direction->graph->function_count * sizeof(bool);

	if (memcmp(direction->frontier, functions, size) == 0)
		return false;
	memcpy(direction->frontier, functions, size);
	join_near(direction);
	return true;
}

void direction_set_active(Direction *direction, const bool *is_active)
{
	memset(direction->inner, 0, direction->graph->function_count * sizeof(bool));
	for (unsigned i = 0; i < direction->targets->len; i++) {
		const Target *target = direction->targets->pdata[i];

		for (unsigned j = 0; is_active[i] && j < target->states->len; j++)
			mark_inner(direction, &g_array_index(target->states, TargetState, j),
				   target_last_state(target));
		if (is_active[i] && target->report)
			mark_site_helpers(direction, target);
	}
	join_near(direction);
	distance_table_set_active(direction->distances, is_active);
	direction->active_number++;
}

bool direction_wants_hang(const Direction *direction)
{
	for (unsigned i = 0; i < direction->targets->len; i++) {
		const Report *report = ((const Target *)direction->targets->pdata[i])->report;

		if (report && report->may_hang && !direction->triggered[i])
			return true;
	}
	return false;
}

double annealing_temperature(double seconds, double budget)
{
	return pow(20, -seconds / MIN(budget * ANNEALING_SHARE, LONGEST_ANNEALING));
}
