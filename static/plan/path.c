/* What one run's path says: the branch that kept it from a state. */
#include "path.h"

#include "static/targets/nodes.h"

#include <stdlib.h>

static int compare_nodes(const void *a, const void *b)
{
	return (*(const NodeId *)a > *(const NodeId *)b) - (*(const NodeId *)a < *(const NodeId *)b);
}

static bool path_lists(Path path, NodeId node)
{
	return path.count && bsearch(&node, path.nodes, path.count, sizeof(NodeId), compare_nodes);
}

bool path_holds(const Graph *graph, Path path, NodeId node)
{
	NodeId block = node_block(graph, node);

	return path_lists(path, block) || (block != node && path_lists(path, node));
}

static const Step *first_missed_step(const Graph *graph, const TargetState *state, Path path)
{
	ARRAY_FOR_EACH(Step, step, state->steps) {
		bool taken = false;

		ARRAY_FOR_EACH(NodeId, node, step->nodes)
			taken |= path_holds(graph, path, *node);
		if (!taken)
			return step;
	}
	return NULL;
}

typedef struct {
	const Graph *graph;
	Path path;
	GHashTable *seen;
	GArray *queue;
} Search;

/* One of these calls that has run, and went elsewhere through its pointer; or GRAPH_NONE. */
static NodeId find_bypass(const Search *search, Span callers)
{
	const Graph *graph = search->graph;

	SPAN_FOR_EACH(i, callers)
		if (graph->nodes[graph->links[i]].flags & NODE_CALLS_INDIRECTLY &&
		    path_holds(graph, search->path, graph->links[i]))
			return graph->links[i];
	return GRAPH_NONE;
}

/* The code that would point such a call at this function. Returns whether any of it has not run. */
static bool queue_address_takers(const Search *search, FunctionId function)
{
	g_autoptr(GArray) takers = address_takers(search->graph, function);
	bool is_queued = false;

	ARRAY_FOR_EACH(NodeId, taker, takers) {
		if (path_holds(search->graph, search->path, *taker))
			continue;
		if (g_hash_table_add(search->seen, GUINT_TO_POINTER(*taker)))
			g_array_append_val(search->queue, *taker);
		is_queued = true;
	}
	return is_queued;
}

Turn way_toward(const Graph *graph, const NodeId *nodes, unsigned count, Path path)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) queue = g_array_append_vals(numbers_new(), nodes, count);
	const Search search = { graph, path, seen, queue };
	Turn call = { GRAPH_NONE, GRAPH_NONE };

	for (unsigned next = 0; next < queue->len; next++) {
		NodeId node = g_array_index(queue, NodeId, next);
		FunctionId function = graph->nodes[node].function;
		bool is_entry = node == function_entry(graph, function);
		Span before = is_entry ? graph->functions[function].callers : graph->nodes[node].predecessors;
		NodeId bypass = is_entry ? find_bypass(&search, before) : GRAPH_NONE;

		if (bypass != GRAPH_NONE && queue_address_takers(&search, function)) {
			call = call.branch == GRAPH_NONE ? (Turn){ bypass, node } : call;
			continue;
		}
		SPAN_FOR_EACH(i, before) {
			NodeId earlier = graph->links[i];

			if (!g_hash_table_add(seen, GUINT_TO_POINTER(earlier)))
				continue;
			if (path_holds(graph, path, earlier))
				return (Turn){ earlier, node };
			g_array_append_val(queue, earlier);
		}
	}
	return call;
}

Turn blocking_branch(const Graph *graph, const Target *target, unsigned state, Path path)
{
	const Step *missed = first_missed_step(graph, &g_array_index(target->states, TargetState, state), path);

	return way_toward(graph, missed ? (const NodeId *)missed->nodes->data : NULL, missed ? missed->nodes->len : 0,
			  path);
}

void mark_ways_in(const Graph *graph, Span nodes, bool *marks, const bool *barred)
{
	g_autoptr(GArray) work = numbers_new();

	SPAN_FOR_EACH(node, nodes)
		if ((marks[node - nodes.first] &= !barred[node - nodes.first]))
			g_array_append_val(work, node);
	while (work->len) {
		Span before = graph->nodes[numbers_pop(work)].predecessors;

		SPAN_FOR_EACH(i, before) {
			uint32_t index = graph->links[i] - nodes.first;

			if (!marks[index] && !barred[index])
				g_array_append_val(work, graph->links[i]);
			marks[index] |= !barred[index];
		}
	}
}

Turn turn_away_from(const Graph *graph, Turn turn, Path path, Path ahead)
{
	if (turn.way == GRAPH_NONE)
		return turn;

	Span nodes = graph->functions[graph->nodes[turn.way].function].nodes;
	g_autofree bool *leads_on = g_new0(bool, nodes.count), *barred = g_new0(bool, nodes.count);

	leads_on[turn.way - nodes.first] = true;
	mark_ways_in(graph, nodes, leads_on, barred);
	SPAN_FOR_EACH(branch, nodes) {
		NodeId onward = GRAPH_NONE;
		bool has_left = false;

		SPAN_FOR_EACH(i, graph->nodes[branch].successors) {
			NodeId way = graph->links[i];

			if (!leads_on[way - nodes.first])
				has_left |= path_holds(graph, path, way) && !path_holds(graph, ahead, way);
			else if (path_holds(graph, ahead, way))
				onward = way;
		}
		if (has_left && onward != GRAPH_NONE && path_holds(graph, path, branch))
			return (Turn){ branch, onward };
	}
	return turn;
}

/* The node's last place that has a line, and one of its branch or call if there is one. May be GRAPH_NONE. */
static LocationId last_location(const Graph *graph, NodeId node)
{
	LocationId last = GRAPH_NONE, ending = GRAPH_NONE;

	SPAN_FOR_EACH(i, graph->nodes[node].places) {
		const Place *place = &graph->places[i];

		if (!graph->locations[place->location].line)
			continue;
		last = place->location;
		if (place->flags & (PLACE_CALL | PLACE_BRANCH))
			ending = last;
	}
	return ending != GRAPH_NONE ? ending : last;
}

static Frame interned(Frame frame)
{
	frame.function = g_intern_string(frame.function);
	frame.file = g_intern_string(frame.file);
	return frame;
}

Frame program_frame(const Graph *graph, LocationId location)
{
	Frame frame = location_frame(graph, location);

	while (!frame_is_program(&frame) && (location = graph->locations[location].inlined_at) != GRAPH_NONE)
		frame = location_frame(graph, location);
	return interned(frame);
}

Frame node_frame(const Graph *graph, NodeId node)
{
	const Function *function = &graph->functions[graph->nodes[node].function];
	LocationId location = last_location(graph, node);

	/* A node that only splits an edge stands where the branch does. */
	if (location == GRAPH_NONE && graph->nodes[node].predecessors.count)
		location = last_location(graph, graph->links[graph->nodes[node].predecessors.first]);
	if (location != GRAPH_NONE)
		return program_frame(graph, location);
	return interned((Frame){ .function = graph_string(graph, function->name),
				 .file = graph_string(graph, function->file),
				 .line = function->line });
}
