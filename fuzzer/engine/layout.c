#include "layout.h"

#include "tracker.h"

/* `counters` has, for each node, 1 + its counter, or 0 if it has none yet. */
static Span add_sites(Layout *layout, uint32_t *counters, const Target *target)
{
	const GArray *sites = target_sites(target);
	Span span = { layout->site_counters->len, sites ? sites->len : 0 };

	for (unsigned i = 0; i < span.count; i++) {
		NodeId site = g_array_index(sites, NodeId, i);

		if (!counters[site])
			counters[site] = g_array_append_val(layout->counted, site)->len;
		g_array_append_vals(layout->site_counters, &(uint32_t){ counters[site] - 1 }, 1);
	}
	return span;
}

/* Where paths join, the count is the sum of others, and within a block it does not change. */
static bool tells_something(const Node *node)
{
	return node->flags & NODE_STARTS_BLOCK && node->predecessors.count <= 1 && node->slots.count;
}

static void add_code(Layout *layout, const uint32_t *counters, const Graph *graph, const bool *required, bool wanted)
{
	for (NodeId id = 0; id < graph->node_count; id++)
		if (required[graph->nodes[id].function] == wanted && tells_something(&graph->nodes[id]) &&
		    !counters[id])
			g_array_append_val(layout->counted, id);
}

Layout *layout_new(const Graph *graph, const GPtrArray *targets, const bool *required)
{
	Layout *layout = g_new0(Layout, 1);
	g_autofree uint32_t *counters = g_new0(uint32_t, graph->node_count);

	layout->counted = g_array_new(FALSE, FALSE, sizeof(NodeId));
	layout->site_counters = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	layout->target_counters = g_new(Span, targets->len);
	for (unsigned i = 0; i < targets->len; i++) {
		const Target *target = targets->pdata[i];

		layout->target_counters[i] = add_sites(layout, counters, target);
		/* Among many findings nearly every run gets to some site, which would make a goal of nothing. */
		if (target->report || targets->len <= TRACKER_TARGETS)
			layout->goal_count = layout->counted->len;
	}
	layout->site_count = layout->counted->len;
	add_code(layout, counters, graph, required, true);
	layout->required_count = layout->counted->len;
	add_code(layout, counters, graph, required, false);
	return layout;
}

void layout_free(Layout *layout)
{
	g_array_unref(layout->counted);
	g_array_unref(layout->site_counters);
	g_free(layout->target_counters);
	g_free(layout);
}

uint64_t layout_target_hits(const Layout *layout, size_t target, const uint64_t *site_hits)
{
	uint64_t most = 0;

	SPAN_FOR_EACH(i, layout->target_counters[target])
		most = MAX(most, site_hits[g_array_index(layout->site_counters, uint32_t, i)]);
	return most;
}
