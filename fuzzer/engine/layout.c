#include "layout.h"

#include "tracker.h"

static void add_sites(Layout *layout, const Target *target)
{
	const GArray *sites = target_sites(target);

	for (unsigned i = 0; sites && i < sites->len; i++) {
		NodeId site = g_array_index(sites, NodeId, i);

		if (g_hash_table_contains(layout->counter_of_site, GUINT_TO_POINTER(site)))
			continue;
		g_hash_table_insert(layout->counter_of_site, GUINT_TO_POINTER(site), GUINT_TO_POINTER(layout->counted->len));
		g_array_append_val(layout->counted, site);
	}
}

/* Where paths join, the count is the sum of others, and within a block it does not change. */
static bool tells_something(const Node *node)
{
	return node->flags & NODE_STARTS_BLOCK && node->predecessors.count <= 1 && node->slots.count;
}

static void add_code(Layout *layout, const Graph *graph, const bool *required, bool wanted)
{
	for (NodeId id = 0; id < graph->node_count; id++)
		if (required[graph->nodes[id].function] == wanted && tells_something(&graph->nodes[id]) &&
		    !g_hash_table_contains(layout->counter_of_site, GUINT_TO_POINTER(id)))
			g_array_append_val(layout->counted, id);
}

Layout *layout_new(const Graph *graph, const GPtrArray *targets, const bool *required)
{
	Layout *layout = g_new0(Layout, 1);

	layout->counted = g_array_new(FALSE, FALSE, sizeof(NodeId));
	layout->counter_of_site = g_hash_table_new(NULL, NULL);
	for (unsigned i = 0; i < targets->len; i++) {
		const Target *target = targets->pdata[i];

		add_sites(layout, target);
		/* Among many findings nearly every run gets to some site, which would make a goal of nothing. */
		if (target->report || targets->len <= TRACKER_TARGETS)
			layout->goal_count = layout->counted->len;
	}
	layout->site_count = layout->counted->len;
	add_code(layout, graph, required, true);
	layout->required_count = layout->counted->len;
	add_code(layout, graph, required, false);
	return layout;
}

void layout_free(Layout *layout)
{
	g_array_unref(layout->counted);
	g_hash_table_unref(layout->counter_of_site);
	g_free(layout);
}

uint64_t layout_target_hits(const Layout *layout, const Target *target, const uint64_t *site_hits)
{
	const GArray *sites = target_sites(target);
	uint64_t most = 0;

	for (unsigned i = 0; sites && i < sites->len; i++) {
		gpointer counter = g_hash_table_lookup(layout->counter_of_site, GUINT_TO_POINTER(g_array_index(sites, NodeId, i)));

		most = MAX(most, site_hits[GPOINTER_TO_UINT(counter)]);
	}
	return most;
}
