#include "frontier.h"

#include "static/targets/nodes.h"

struct Frontier {
	const Graph *graph;
	uint32_t *paths; /* for the start of each block: how many go through it, */
	float *pulls;	 /* and the pull on each of them */
};

/* A node that has never run, and the nearest target beyond it. */
typedef struct {
	NodeId node;
	unsigned target;
	unsigned branches; /* on the way there */
} Lead;

typedef struct {
	const Frontier *frontier;
	bool *is_queued; /* for each node */
	GArray *queue;	 /* Lead */
	GArray *found;	 /* Lead, whose node is the start of a block that has run */
} Search;

Frontier *frontier_new(const Graph *graph)
{
	Frontier *frontier = g_new(Frontier, 1);

	*frontier = (Frontier){ graph, g_new0(uint32_t, graph->node_count), g_new0(float, graph->node_count) };
	return frontier;
}

void frontier_free(Frontier *frontier)
{
	g_free(frontier->paths);
	g_free(frontier->pulls);
	g_free(frontier);
}

void frontier_add_path(Frontier *frontier, Path path)
{
	for (size_t i = 0; i < path.count; i++)
		frontier->paths[path.nodes[i]]++;
}

static bool has_run(const Frontier *frontier, NodeId node)
{
	return frontier->paths[node_block(frontier->graph, node)];
}

static void step_back(Search *search, NodeId node, Lead from)
{
	const Graph *graph = search->frontier->graph;
	Lead lead = { node, from.target, from.branches + (graph->nodes[node].successors.count > 1) };

	if (has_run(search->frontier, node)) {
		lead.node = node_block(graph, node);
		if (!node_calls(&graph->nodes[node]))
			g_array_append_val(search->found, lead);
	} else if (!search->is_queued[node]) {
		search->is_queued[node] = true;
		g_array_append_val(search->queue, lead);
	}
}

/* Breadth first and from all targets at once, so that each node is visited once, for the target nearest to it. */
static void search_back(Search *search)
{
	const Graph *graph = search->frontier->graph;

	for (unsigned next = 0; next < search->queue->len; next++) {
		Lead lead = g_array_index(search->queue, Lead, next);
		const Node *node = &graph->nodes[lead.node];

		SPAN_FOR_EACH(i, node->predecessors)
			step_back(search, graph->links[i], lead);
		if (lead.node == function_entry(graph, node->function))
			SPAN_FOR_EACH(i, graph->functions[node->function].callers)
				step_back(search, graph->links[i], lead);
	}
}

static void start_from(Search *search, const GArray *sites, unsigned target)
{
	ARRAY_FOR_EACH(NodeId, site, sites)
		if (has_run(search->frontier, *site))
			return;
	ARRAY_FOR_EACH(NodeId, site, sites)
		step_back(search, *site, (Lead){ .target = target });
}

void frontier_update(Frontier *frontier, const GPtrArray *targets)
{
	g_autofree bool *is_queued = g_new0(bool, frontier->graph->node_count);
	g_autofree unsigned *branch_counts = g_new0(unsigned, targets->len);
	g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(Lead));
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Lead));
	Search search = { frontier, is_queued, queue, found };

	for (unsigned i = 0; i < targets->len; i++) {
		const Target *target = targets->pdata[i];

		if (!target->report && target->standing == TARGET_REACHABLE)
			start_from(&search, target_sites(target), i);
	}
	search_back(&search);

	memset(frontier->pulls, 0, frontier->graph->node_count * sizeof(*frontier->pulls));
	ARRAY_FOR_EACH(Lead, lead, found)
		branch_counts[lead->target]++;
	ARRAY_FOR_EACH(Lead, lead, found) {
		double score = ((const Target *)targets->pdata[lead->target])->score;

		frontier->pulls[lead->node] += (float)(score / (1 + lead->branches) / branch_counts[lead->target] /
						       frontier->paths[lead->node]);
	}
}

bool frontier_holds(const Frontier *frontier, NodeId node)
{
	return frontier->pulls[node_block(frontier->graph, node)] > 0;
}

static NodeId end_of_block(const Graph *graph, NodeId node)
{
	while (node + 1 < graph->node_count && node_block(graph, node + 1) <= node)
		node++;
	return node;
}

Pull frontier_pull(const Frontier *frontier, Path path)
{
	Pull pull = { 0, GRAPH_NONE };
	float most = 0;

	for (size_t i = 0; i < path.count; i++) {
		float here = frontier->pulls[path.nodes[i]];

		pull.total += here;
		if (here > most) {
			most = here;
			pull.branch = path.nodes[i];
		}
	}
	if (pull.branch != GRAPH_NONE)
		pull.branch = end_of_block(frontier->graph, pull.branch);
	return pull;
}
