#include "layout.h"

#include "machine.h"
#include "tracker.h"

static void add_node(Layout *layout, NodeId node)
{
	if (!layout->counters[node])
		layout->counters[node] = g_array_append_val(layout->counted, node)->len;
}

static void add_nodes(Layout *layout, const GArray *nodes)
{
	for (unsigned i = 0; nodes && i < nodes->len; i++)
		add_node(layout, g_array_index(nodes, NodeId, i));
}

static void add_steps(Layout *layout, const Target *target)
{
	for (unsigned i = 0; i < target->states->len; i++) {
		const GArray *steps = g_array_index(target->states, TargetState, i).steps;

		for (unsigned j = 0; j < steps->len; j++)
			add_nodes(layout, g_array_index(steps, Step, j).nodes);
	}
}

/* Where paths join, the count is the sum of others, and within a block it does not change. */
static bool tells_something(const Node *node)
{
	return node->flags & NODE_STARTS_BLOCK && node->predecessors.count <= 1 && node->slots.count;
}

/* A probe gets two counters, one for each way that a branch can go. */
static void add_code(Layout *layout, const Graph *graph, const bool *required, bool wanted)
{
	bool uses_probes = graph->flags & GRAPH_MACHINE_CODE;

	for (NodeId id = 0; id < graph->node_count; id++) {
		if (required[graph->nodes[id].function] != wanted)
			continue;
		if (uses_probes && machine_is_worth_probing(graph, id))
			g_array_append_vals(layout->counted, (NodeId[]){ id, id }, 2);
		else if (!uses_probes && tells_something(&graph->nodes[id]))
			add_node(layout, id);
	}
}

Layout *layout_new(const Graph *graph, const GPtrArray *targets, const bool *required)
{
	Layout *layout = g_new0(Layout, 1);

	layout->targets = targets;
	layout->counted = g_array_new(FALSE, FALSE, sizeof(NodeId));
	layout->counters = g_new0(uint32_t, graph->node_count);
	for (unsigned i = 0; i < targets->len; i++) {
		add_nodes(layout, target_sites(targets->pdata[i]));
		/* Among many findings nearly every run gets to some site, which would make a goal of nothing. */
		if (target_is_foremost(targets, i))
			layout->goal_count = layout->counted->len;
	}
	for (unsigned i = 0; i < targets->len && target_is_foremost(targets, i); i++)
		add_steps(layout, targets->pdata[i]);
	for (unsigned i = 0; i < targets->len; i++)
		add_nodes(layout, target_arrivals(targets->pdata[i]));
	layout->site_count = layout->counted->len;
	add_code(layout, graph, required, true);
	layout->required_count = layout->counted->len;
	add_code(layout, graph, required, false);
	return layout;
}

void layout_free(Layout *layout)
{
	g_array_unref(layout->counted);
	g_free(layout->counters);
	g_free(layout);
}

static uint64_t most_hits(const Layout *layout, const GArray *nodes, const uint64_t *site_hits)
{
	uint64_t most = 0;

	for (unsigned i = 0; nodes && i < nodes->len; i++) {
		uint32_t counter = layout->counters[g_array_index(nodes, NodeId, i)] - 1;

		if (counter < layout->site_count)
			most = MAX(most, site_hits[counter]);
	}
	return most;
}

uint64_t layout_target_hits(const Layout *layout, size_t target, const uint64_t *site_hits)
{
	return most_hits(layout, target_arrivals(layout->targets->pdata[target]), site_hits);
}

uint64_t layout_step_hits(const Layout *layout, size_t target, unsigned state, unsigned step, const uint64_t *site_hits)
{
	const GArray *states = ((const Target *)layout->targets->pdata[target])->states;

	return most_hits(layout, g_array_index(g_array_index(states, TargetState, state).steps, Step, step).nodes,
			 site_hits);
}
