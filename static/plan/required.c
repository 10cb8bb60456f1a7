/* Required code: the functions of each state, and whatever they may call on the way to its next step. */
#include "plan.h"
#include "static/targets/nodes.h"

typedef struct {
	const Graph *graph;
	bool *on_the_way; /* by function: it is in a state, or can call its way to one */
	bool *whole;	  /* by function: it may run from start to end, so all that it calls is required too */
	bool *climbed;	  /* by function: its callers have been added */
	bool *before;	  /* by node: it may run before a step */
} Required;

static void require_callees(const Required *required, NodeId node)
{
	SPAN_FOR_EACH(i, required->graph->nodes[node].callees)
		mark_callees(required->graph, required->graph->links[i], required->whole);
}

static void require_way_to(const Required *required, NodeId goal)
{
	const Graph *graph = required->graph;
	g_autoptr(GArray) work = numbers_new();

	required->on_the_way[graph->nodes[goal].function] = true;
	g_array_append_val(work, goal);
	while (work->len) {
		Span predecessors = graph->nodes[numbers_pop(work)].predecessors;

		SPAN_FOR_EACH(i, predecessors) {
			NodeId node = graph->links[i];

			if (required->before[node])
				continue;
			required->before[node] = true;
			require_callees(required, node);
			g_array_append_val(work, node);
		}
	}
}

static void require_callers(const Required *required, FunctionId function)
{
	const Graph *graph = required->graph;
	g_autoptr(GArray) work = numbers_new();

	g_array_append_val(work, function);
	while (work->len) {
		FunctionId callee = numbers_pop(work);

		if (required->climbed[callee])
			continue;
		required->climbed[callee] = true;
		SPAN_FOR_EACH(i, graph->functions[callee].callers) {
			require_way_to(required, graph->links[i]);
			g_array_append_val(work, graph->nodes[graph->links[i]].function);
		}
	}
}

static void require_state(const Required *required, const TargetState *state)
{
	for (unsigned i = 0; i < state->steps->len; i++) {
		const Step *step = &g_array_index(state->steps, Step, i);

		ARRAY_FOR_EACH(NodeId, node, step->nodes) {
			require_way_to(required, *node);
			if (i == 0)
				require_callers(required, required->graph->nodes[*node].function);
			if (i + 1 == state->steps->len || !step[1].direct)
				require_callees(required, *node);
		}
	}
}

/* What follows the allocation decides a leak. And where the graph has no way in to a report's stack, it is no guide. */
static bool requires_everything(const Graph *graph, const Target *target, const bool *reachable)
{
	if (!target->report)
		return false;

	const GArray *steps = target_last_state(target)->steps;
	ARRAY_FOR_EACH(NodeId, node, g_array_index(steps, Step, 0).nodes)
		if (reachable[graph->nodes[*node].function])
			return target->report->kind == FAULT_LEAK;
	return true;
}

bool *required_functions(const Graph *graph, const GPtrArray *targets)
{
	g_autofree bool *reachable = reachable_functions(graph);
	g_autofree bool *whole = g_new0(bool, graph->function_count);
	g_autofree bool *climbed = g_new0(bool, graph->function_count);
	g_autofree bool *before = g_new0(bool, graph->node_count);
	Required required = { graph, g_new0(bool, graph->function_count), whole, climbed, before };
	bool everything = false;

	for (unsigned i = 0; i < targets->len; i++) {
		const Target *target = targets->pdata[i];

		everything |= requires_everything(graph, target, reachable);
		ARRAY_FOR_EACH(TargetState, state, target->states)
			require_state(&required, state);
	}
	for (FunctionId id = 0; id < graph->function_count; id++)
		required.on_the_way[id] |= whole[id] || (everything && reachable[id]);
	return required.on_the_way;
}
