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

NodeId blocking_branch(const Graph *graph, const Target *target, unsigned state, Path path)
{
	const Step *missed = first_missed_step(graph, &g_array_index(target->states, TargetState, state), path);

	if (!missed)
		return GRAPH_NONE;

	g_autofree bool *seen = g_new0(bool, graph->node_count);
	g_autoptr(GArray) queue = g_array_copy(missed->nodes);
	for (unsigned next = 0; next < queue->len; next++) {
		NodeId node = g_array_index(queue, NodeId, next);
		const Function *function = &graph->functions[graph->nodes[node].function];
		Span before = node == function->nodes.first ? function->callers : graph->nodes[node].predecessors;

		SPAN_FOR_EACH(i, before) {
			NodeId earlier = graph->links[i];

			if (seen[earlier])
				continue;
			if (path_holds(graph, path, earlier))
				return earlier;
			seen[earlier] = true;
			g_array_append_val(queue, earlier);
		}
	}
	return GRAPH_NONE;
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

Frame node_frame(const Graph *graph, NodeId node)
{
	const Function *function = &graph->functions[graph->nodes[node].function];
	LocationId location = last_location(graph, node);
	Frame frame = { .function = graph_string(graph, function->name),
			.file = graph_string(graph, function->file),
			.line = function->line };

	/* A node that only splits an edge stands where the branch does. */
	if (location == GRAPH_NONE && graph->nodes[node].predecessors.count)
		location = last_location(graph, graph->links[graph->nodes[node].predecessors.first]);
	for (; location != GRAPH_NONE; location = graph->locations[location].inlined_at) {
		frame = location_frame(graph, location);
		if (frame_is_program(&frame))
			break;
	}
	frame.function = g_intern_string(frame.function);
	frame.file = g_intern_string(frame.file);
	return frame;
}
