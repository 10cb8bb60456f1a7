/*
 * Brings a detour back to the target. A mutant that runs new code near the target often fails a later check, because
 * what it has changed must agree with something else. It then falls behind, and nothing rewards mending it. This stage
 * solves the comparisons that stop it, one after the other, while the new code still runs.
 */
#include "arrays.h"
#include "detour.h"
#include "static/targets/nodes.h"

/* Of the comparisons that stop a detour, the likeliest so many are tried. */
#define MAX_GOALS 3

/* The least promising are forgotten beyond so many. */
#define MAX_DETOURS 256

typedef struct {
	GBytes *input; /* as it was found. Trimming will cut all that comes after the failed check */
	const Target *target;
	const Testcase *parent;
	GArray *new_nodes;
	double promise;
} Detour;

typedef struct {
	bool *is_safe;	    /* for each node: it has run in a test case that does not crash */
	GPtrArray *detours; /* the most promising comes last */
	Detour *current;
	SolvingPass pass;
	bool was_kept; /* the pass's input is in the corpus */
	NodeId kept;   /* of the current one's new nodes, or GRAPH_NONE before it is chosen */
} Rejoin;

static void detour_free(gpointer data)
{
	Detour *detour = data;

	g_bytes_unref(detour->input);
	g_array_unref(detour->new_nodes);
	g_free(detour);
}

static void init(void *self, Fuzzer *fuzzer)
{
	*(Rejoin *)self = (Rejoin){ .is_safe = g_new0(bool, fuzzer->graph->node_count),
				    .detours = g_ptr_array_new_with_free_func(detour_free) };
}

static void clear(void *self)
{
	Rejoin *rejoin = self;

	g_free(rejoin->is_safe);
	g_ptr_array_unref(rejoin->detours);
	g_clear_pointer(&rejoin->current, detour_free);
	solving_clear(&rejoin->pass);
}

static void add_detour(Rejoin *rejoin, Detour detour)
{
	unsigned place = rejoin->detours->len;

	while (place > 0 && ((const Detour *)rejoin->detours->pdata[place - 1])->promise >= detour.promise)
		place--;
	g_ptr_array_insert(rejoin->detours, (int)place, g_memdup2(&detour, sizeof(detour)));
	if (rejoin->detours->len > MAX_DETOURS)
		g_ptr_array_remove_index(rejoin->detours, 0);
}

/* Only new code near a target counts, and the less the test case has fallen behind the better. */
static void on_add(void *self, Fuzzer *fuzzer, const Newcomer *newcomer)
{
	Rejoin *rejoin = self;
	const Testcase *testcase = newcomer->testcase;
	const Direction *direction = &fuzzer->direction;
	g_autoptr(GArray) new_nodes = numbers_new();

	ARRAY_FOR_EACH(NodeId, node, newcomer->new_nodes)
		if (direction_is_near(direction, *node))
			g_array_append_val(new_nodes, *node);
	for (size_t i = 0; i < newcomer->path.count && !testcase->crashes; i++)
		rejoin->is_safe[newcomer->path.nodes[i]] = true;
	for (unsigned i = 0; i < direction->tracking->target_count && new_nodes->len && testcase->parent; i++) {
		const Target *target = direction->tracking->targets[i].target;
		double behind = fuzzer->corpus->best_closeness[i] - testcase->reach[i].closeness;

		if (target->report && (behind > 0 || testcase->crashes)) {
			add_detour(rejoin, (Detour){ g_bytes_ref(testcase->input), target, testcase->parent,
						     g_array_ref(new_nodes), -behind });
			return;
		}
	}
}

static bool wants(const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, G_GNUC_UNUSED const Round *round,
		  G_GNUC_UNUSED const void *state)
{
	const Rejoin *rejoin = self;

	return rejoin->current || rejoin->detours->len;
}

/* GRAPH_NONE if what is new is the failure itself. */
static NodeId node_to_keep(const Graph *graph, const Detour *detour, const GArray *deciding)
{
	if (!deciding->len)
		return GRAPH_NONE;

	Span ways = graph->nodes[node_block_end(graph, g_array_index(deciding, Comparison, 0).node)].successors;
	SPAN_FOR_EACH(i, ways)
		if (numbers_contain(detour->new_nodes, graph->links[i]))
			return GRAPH_NONE;
	return g_array_index(detour->new_nodes, NodeId, 0);
}

static uint32_t order_in(const GArray *log, const Comparison *comparison)
{
	const Compare *entry = comparison_entry(log, comparison);

	return entry ? entry->order : 0;
}

static gint compare_recency(gconstpointer a, gconstpointer b, gpointer log)
{
	return (order_in(log, a) < order_in(log, b)) - (order_in(log, a) > order_in(log, b));
}

/* A run that crashes on its way has mostly taken a turn before that which only such runs take. This is the last one. */
static GArray *comparisons_before_crash(const Rejoin *rejoin, const RunRecord *run, bool follows)
{
	const Graph *graph = run->graph;
	GArray *found = g_array_new(false, false, sizeof(Comparison));

	for (size_t i = 0; i < run->path.count; i++) {
		const Node *node = &graph->nodes[run->path.nodes[i]];

		if (rejoin->is_safe[run->path.nodes[i]] || node->predecessors.count != 1 ||
		    numbers_contain(rejoin->current->new_nodes, run->path.nodes[i]))
			continue;
		SPAN_FOR_EACH(way, graph->nodes[graph->links[node->predecessors.first]].successors) {
			g_autoptr(GArray) more = rejoin->is_safe[graph->links[way]]
							 ? deciding_comparisons(run, graph->links[way], follows)
							 : NULL;

			if (more && more->len)
				g_array_append_vals(found, more->data, 1);
		}
	}
	g_array_sort_with_data(found, compare_recency, (gpointer)run->log);
	return g_array_set_size(found, MIN(found->len, 1));
}

static void list(void *self, Fuzzer *fuzzer, const GoalList *listing)
{
	Rejoin *rejoin = self;
	const Detour *detour = rejoin->current;
	unsigned tracked = tracking_index_of(fuzzer->direction.tracking, detour->target);

	if (tracked == TRACKER_TARGETS)
		return;

	Progress progress = listing->recording->trace.progress[tracked];
	bool has_crashed = listing->recording->trace.outcome == RUN_CRASHED;
	if (!has_crashed && (float)progress.closeness >= fuzzer->corpus->best_closeness[tracked]) {
		solving_run(fuzzer, listing->input, !rejoin->was_kept);
		return;
	}

	g_autoptr(GArray) checks = has_crashed
					   ? comparisons_before_crash(rejoin, &listing->recording->run,
								      fuzzer->config->techniques.deciding_comparison)
					   : detour_checks(fuzzer, listing->recording, tracked, detour->parent);
	if (rejoin->kept == GRAPH_NONE)
		rejoin->kept = node_to_keep(fuzzer->graph, detour, checks);
	if (rejoin->kept != GRAPH_NONE)
		solving_add_goals(listing, checks, MAX_GOALS, (Proviso){ .has_node = true, .node = rejoin->kept });
}

static bool take(void *self, Fuzzer *fuzzer, G_GNUC_UNUSED const Goal *goal, Input solution)
{
	uint64_t kept = fuzzer->runner->counts.kept;
	RunOutcome outcome = solving_run(fuzzer, solution, false);

	((Rejoin *)self)->was_kept = fuzzer->runner->counts.kept > kept;
	return outcome != RUN_KILLED;
}

static void run(void *self, Fuzzer *fuzzer, const Round *round, G_GNUC_UNUSED void *state)
{
	static const SolvingOps ops = { .list = list, .take = take, .mends = true };
	Rejoin *rejoin = self;

	while (wants(self, fuzzer, round, NULL) && fuzzer_has_budget(fuzzer)) {
		if (!rejoin->current) {
			rejoin->current = g_ptr_array_steal_index(rejoin->detours, rejoin->detours->len - 1);
			rejoin->pass = (SolvingPass){ .input = g_bytes_ref(rejoin->current->input) };
			rejoin->kept = GRAPH_NONE;
			rejoin->was_kept = true;
		}
		if (!solving_continue_once(&rejoin->pass, &ops, self, fuzzer, round))
			return;
		g_clear_pointer(&rejoin->current, detour_free);
	}
}

const StageOps stage_rejoin = {
	.common = { .size = sizeof(Rejoin), .starts_late = true, .init = init, .clear = clear, .on_add = on_add },
	.traces = true,
	.ignores_testcase = true,
	.share = 0.8,
	.wants = wants,
	.run = run,
};
