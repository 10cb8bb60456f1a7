/* Works out a run's path from the probes that it hit, which are only at its branches. */
#include "probes.h"

/* Nodes that a path is followed along, from a probe, where it has no choice. */
#define LONGEST_STRAIGHT 64

typedef struct {
	const ProbeSet *set;
	const uint32_t *counter_of;
	uint8_t *counters;
} PathMarks;

static void mark(const PathMarks *marks, NodeId node)
{
	if (marks->counter_of[node])
		marks->counters[marks->counter_of[node] - 1] = 1;
}

static NodeId way_past(const Graph *graph, NodeId id)
{
	const Probe *last = machine_probe(graph, id);

	return last ? last->passed : GRAPH_NONE;
}

/* A check's closer look is taken to have run too, or it would pass for an obstacle. */
static void mark_check(const PathMarks *marks, NodeId id)
{
	const Graph *graph = marks->set->graph;

	SPAN_FOR_EACH(i, graph->nodes[id].successors)
		if (graph->links[i] != way_past(graph, id) &&
		    !(graph->nodes[graph->links[i]].flags & NODE_REPORTS_FAULT))
			mark(marks, graph->links[i]);
}

/* A site is on the path only if its own probe says so, and a call may not return. */
static void mark_forwards(const PathMarks *marks, NodeId id)
{
	const Graph *graph = marks->set->graph;

	for (unsigned i = 0; i < LONGEST_STRAIGHT && id != GRAPH_NONE && !marks->set->is_site[id]; i++) {
		const Node *node = &graph->nodes[id];

		mark(marks, id);
		if (way_past(graph, id) != GRAPH_NONE)
			mark_check(marks, id);
		id = node->successors.count == 1 && !(node->flags & NODE_CALLS) ? graph->links[node->successors.first]
										: way_past(graph, id);
	}
}

/* The node that must have run before this one, or GRAPH_NONE. The two ways through a check count as one. */
static NodeId only_way_in(const Graph *graph, NodeId id)
{
	Span before = graph->nodes[id].predecessors;

	for (unsigned i = 0; i < 2 && before.count == 2; i++) {
		NodeId check = graph->links[before.first + i];
		Span closer = graph->nodes[graph->links[before.first + !i]].predecessors;

		if (way_past(graph, check) == id && closer.count == 1 && graph->links[closer.first] == check)
			return check;
	}
	return before.count == 1 ? graph->links[before.first] : GRAPH_NONE;
}

static void mark_backwards(const PathMarks *marks, NodeId id)
{
	const Graph *graph = marks->set->graph;

	for (unsigned i = 0; i < LONGEST_STRAIGHT && id != GRAPH_NONE; i++, id = only_way_in(graph, id)) {
		mark(marks, id);
		if (way_past(graph, id) != GRAPH_NONE)
			mark_check(marks, id);
	}
}

void probe_set_read_path(const ProbeSet *set, const uint32_t *counter_of, uint8_t *counters)
{
	PathMarks marks = { set, counter_of, counters };

	for (uint32_t i = 0; i < probe_set_touched_count(set); i++) {
		const ProbePoint *point = probe_set_touched(set, i);
		const uint32_t *ways = probe_set_entry(set, point)->ways;

		mark_backwards(&marks, point->node);
		if (point->place->kind == PROBE_BRANCH && ways[0])
			mark_forwards(&marks, point->place->not_taken);
		if (point->place->kind == PROBE_BRANCH && ways[1])
			mark_forwards(&marks, point->place->taken);
	}
}
