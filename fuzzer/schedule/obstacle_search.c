#include "obstacle_search.h"

#include "frontier.h"
#include "static/targets/nodes.h"

#include <math.h>

/* How many times the prerequisites of obstacles are looked for, and the obstacles before those in turn. */
#define PREREQUISITE_LEVELS 2

/* The heaviest obstacles of each level, whose prerequisites are looked for. */
#define EXPLAINED_OBSTACLES 12

/* The test cases that get furthest toward one tracked target. */
typedef struct {
	Reach reach;
	Testcase **cheapest; /* for each node; NULL until there is a leader */
} Leaders;

struct ObstacleSearch {
	const Fuzzer *fuzzer;
	Leaders leaders[TRACKER_TARGETS];
	bool *has_run; /* for each node, in any test case that was taken in */
	bool is_stale;
	GArray *found;
};

ObstacleSearch *obstacle_search_new(const Fuzzer *fuzzer)
{
	ObstacleSearch *search = g_new0(ObstacleSearch, 1);

	search->fuzzer = fuzzer;
	search->has_run = g_new0(bool, fuzzer->graph->node_count);
	return search;
}

void obstacle_search_forget_leaders(ObstacleSearch *search)
{
	for (unsigned i = 0; i < TRACKER_TARGETS; i++) {
		g_free(search->leaders[i].cheapest);
		search->leaders[i] = (Leaders){ 0 };
	}
	search->is_stale = true;
}

void obstacle_search_free(ObstacleSearch *search)
{
	obstacle_search_forget_leaders(search);
	g_free(search->has_run);
	g_free(search);
}

bool obstacle_search_is_stale(const ObstacleSearch *search)
{
	return search->is_stale;
}

bool obstacle_search_may_serve(const ObstacleSearch *search, unsigned tracked, const Testcase *testcase)
{
	return tracked == ANY_TESTCASE ||
	       testcase->reach[tracked].closeness >= search->leaders[tracked].reach.closeness;
}

/* Returns whether it has overtaken the earlier leaders. */
static bool add_leader(ObstacleSearch *search, unsigned tracked, Testcase *testcase, Path path)
{
	Leaders *leaders = &search->leaders[tracked];
	bool overtakes = !leaders->cheapest || testcase->reach[tracked].closeness > leaders->reach.closeness;
	double burden = testcase_burden(testcase);

	if (overtakes) {
		g_free(leaders->cheapest);
		*leaders = (Leaders){ testcase->reach[tracked], g_new0(Testcase *, search->fuzzer->graph->node_count) };
	}
	for (size_t i = 0; i < path.count; i++) {
		Testcase **cheapest = &leaders->cheapest[path.nodes[i]];

		search->is_stale |= !*cheapest;
		if (!*cheapest || burden < testcase_burden(*cheapest))
			*cheapest = testcase;
	}
	return overtakes;
}

unsigned obstacle_search_add(ObstacleSearch *search, Testcase *testcase, Path path)
{
	const Fuzzer *fuzzer = search->fuzzer;
	const Tracking *tracking = fuzzer->direction.tracking;
	unsigned overtaken = 0;

	/* A finding has only places, and no call stacks. */
	for (unsigned i = 0; i < tracking->target_count && fuzzer->config->techniques.state_feedback; i++)
		if (tracking->targets[i].target->report && obstacle_search_may_serve(search, i, testcase))
			overtaken |= (unsigned)add_leader(search, i, testcase, path) << i;
	for (size_t i = 0; i < path.count; i++) {
		search->is_stale |= !search->has_run[path.nodes[i]];
		search->has_run[path.nodes[i]] = true;
	}
	return overtaken;
}

static Testcase *const *cheapest_of(const ObstacleSearch *search, unsigned tracked)
{
	return tracked == ANY_TESTCASE ? search->fuzzer->corpus->favoured[TIER_ALL] : search->leaders[tracked].cheapest;
}

static double distance_of(const Fuzzer *fuzzer, const FrontierBranch *branch)
{
	return fuzzer->config->techniques.distance_feedback ? 1 + branch->distance : 1;
}

/* Each place shares its weight among its obstacles by their nearness. One that is far from all of them loses some. */
static void add_found(ObstacleSearch *search, FrontierSearch *frontier, unsigned tracked, const double *weights,
		      size_t places)
{
	const Fuzzer *fuzzer = search->fuzzer;
	g_autoptr(GArray) branches = frontier_search_finish(frontier);
	g_autofree double *totals = g_new0(double, places);

	ARRAY_FOR_EACH(FrontierBranch, branch, branches)
		totals[branch->place] += 1 / (distance_of(fuzzer, branch) * distance_of(fuzzer, branch));
	ARRAY_FOR_EACH(FrontierBranch, branch, branches) {
		double distance = distance_of(fuzzer, branch);
		FoundObstacle found = { branch->branch, branch->way, tracked,
					cheapest_of(search, tracked)[node_block(fuzzer->graph, branch->branch)],
					weights[branch->place] /
						MAX(totals[branch->place] * distance * distance, sqrt(distance)) };

		g_array_append_val(search->found, found);
	}
}

/* Adds the nodes as one place, unless one of them has run. Returns whether it did. */
static bool add_place(const ObstacleSearch *search, FrontierSearch *frontier, unsigned tracked, const GArray *nodes,
		      unsigned place)
{
	ARRAY_FOR_EACH(NodeId, node, nodes)
		if (frontier_has_run(search->fuzzer->graph, cheapest_of(search, tracked), *node))
			return false;
	ARRAY_FOR_EACH(NodeId, node, nodes)
		frontier_search_add(frontier, *node, place, 0);
	return true;
}

/* A step that the leaders run only under other callers has no obstacle that their paths can show. */
static void search_state(ObstacleSearch *search, unsigned tracked, const GArray *steps, unsigned first_step)
{
	const Fuzzer *fuzzer = search->fuzzer;
	const Target *target = fuzzer->direction.tracking->targets[tracked].target;
	bool is_added = false;

	for (unsigned i = first_step; i < steps->len && !is_added; i++) {
		const Step *step = &g_array_index(steps, Step, i);
		NodeId entry = function_entry(fuzzer->graph, step_function(fuzzer->graph, step));
		/* If the step before has been taken and this function has never run, a pointer leads elsewhere. */
		bool is_bypassed = i == first_step && !cheapest_of(search, tracked)[entry];
		FrontierSearch *frontier = frontier_search_new(fuzzer->graph, cheapest_of(search, tracked),
							       !i || !step->direct || is_bypassed);

		g_autoptr(GArray) takers =
			is_bypassed && i ? address_takers(fuzzer->graph, step_function(fuzzer->graph, step)) : NULL;

		/* The function's other callers are not the report's, so code that takes its address comes first. */
		is_added = (takers && takers->len && add_place(search, frontier, tracked, takers, 0)) ||
			   add_place(search, frontier, tracked, step->nodes, 0);
		add_found(search, frontier, tracked, &target->score, 1);
	}
}

static void search_states(ObstacleSearch *search, unsigned tracked, bool *functions)
{
	const Graph *graph = search->fuzzer->graph;
	const GArray *states = search->fuzzer->direction.tracking->targets[tracked].target->states;
	Reach reach = search->leaders[tracked].reach;

	for (unsigned i = reach.state; i < states->len; i++) {
		const GArray *steps = g_array_index(states, TargetState, i).steps;

		if (i == reach.state && reach.steps < steps->len)
			functions[step_function(graph, &g_array_index(steps, Step, reach.steps))] = true;
		search_state(search, tracked, steps, i == reach.state ? reach.steps : 0);
	}
}

static void search_targets(ObstacleSearch *search, bool *functions)
{
	const Fuzzer *fuzzer = search->fuzzer;
	const Direction *direction = &fuzzer->direction;
	FrontierSearch *to_sites = frontier_search_new(fuzzer->graph, cheapest_of(search, ANY_TESTCASE), true);
	g_autofree double *scores = g_new(double, direction->targets->len);

	for (unsigned i = 0; i < direction->targets->len; i++) {
		const Target *target = direction->targets->pdata[i];
		unsigned tracked = tracking_index_of(direction->tracking, target);

		scores[i] = target->score;
		if (direction->triggered[i] || !target_takes_work(target))
			continue;
		if (tracked < TRACKER_TARGETS && search->leaders[tracked].cheapest)
			search_states(search, tracked, functions);
		else if (fuzzer->config->techniques.distance_feedback)
			add_place(search, to_sites, ANY_TESTCASE, target_sites(target), i);
	}
	add_found(search, to_sites, ANY_TESTCASE, scores, direction->targets->len);
}

typedef struct {
	const Graph *graph;
	Testcase *const *covered;
} Covered;

static bool has_run(const void *context, NodeId node)
{
	const Covered *covered = context;

	return frontier_has_run(covered->graph, covered->covered, node);
}

/*
 * An input on its way to a prerequisite may no longer get as far as the leaders do, so code that no test case has run
 * is for any of them to get to. Once one has, the leaders have to.
 */
static void search_prerequisites(ObstacleSearch *search, const FoundObstacle *parents, unsigned count, unsigned tracked)
{
	const Graph *graph = search->fuzzer->graph;
	FrontierSearch *by_any = frontier_search_new(graph, cheapest_of(search, ANY_TESTCASE), true);
	FrontierSearch *by_leaders = frontier_search_new(graph, cheapest_of(search, tracked), true);
	double weights[EXPLAINED_OBSTACLES];

	for (unsigned i = 0; i < count; i++) {
		weights[i] = parents[i].weight;
		if (parents[i].tracked != tracked)
			continue;

		g_autoptr(GArray) needed = prerequisites(graph, parents[i].way, has_run,
							 &(Covered){ graph, cheapest_of(search, tracked) });
		ARRAY_FOR_EACH(Prerequisite, each, needed) {
			bool is_known = frontier_has_run(graph, cheapest_of(search, ANY_TESTCASE), each->node);

			frontier_search_add(is_known ? by_leaders : by_any, each->node, i, each->remoteness);
		}
	}
	add_found(search, by_any, ANY_TESTCASE, weights, count);
	add_found(search, by_leaders, tracked, weights, count);
}

static gint compare_weights(gconstpointer a, gconstpointer b)
{
	const FoundObstacle *x = a, *y = b;

	return (x->weight < y->weight) - (x->weight > y->weight);
}

/* For the heaviest of the obstacles from `first` on. */
static void explain_obstacles(ObstacleSearch *search, unsigned first)
{
	g_autoptr(GArray) parents = g_array_copy(search->found);
	unsigned kinds = 0;

	g_array_remove_range(parents, 0, first);
	g_array_sort(parents, compare_weights);
	g_array_set_size(parents, MIN(parents->len, EXPLAINED_OBSTACLES));
	ARRAY_FOR_EACH(FoundObstacle, parent, parents)
		kinds |= 1U << parent->tracked;
	for (unsigned tracked = 0; tracked <= ANY_TESTCASE; tracked++)
		if (kinds & 1U << tracked)
			search_prerequisites(search, (const FoundObstacle *)parents->data, parents->len, tracked);
}

GArray *obstacle_search_run(ObstacleSearch *search, bool *functions)
{
	unsigned levels = search->fuzzer->config->techniques.prerequisites ? PREREQUISITE_LEVELS : 0;

	search->found = g_array_new(FALSE, FALSE, sizeof(FoundObstacle));
	search_targets(search, functions);
	for (unsigned level = 0, first = 0; level < levels && first < search->found->len; level++) {
		unsigned end = search->found->len;

		explain_obstacles(search, first);
		first = end;
	}
	search->is_stale = false;
	g_array_sort(search->found, compare_weights);
	return g_steal_pointer(&search->found);
}
