/*
 * Solves the comparisons that decide an obstacle, where the value that they want is nowhere in the input. One that is
 * solved often shows no new edge, so the stage goes on from the solution to the next until the obstacle is passed.
 */
#include "arrays.h"
#include "solving.h"
#include "static/targets/nodes.h"

/* Of an obstacle's comparisons, the likeliest so many are tried in the first pass, and as many more in each next. */
#define GOALS_PER_EFFORT 3

typedef struct {
	Round round;
	SolvingPass *pass;
} Work;

typedef struct {
	GHashTable *solved; /* by solving_key() */
	/* Work, by obstacle. A pass that has begun gets the picks of the other test cases too, so that one pass ends.
	 */
	GHashTable *begun;
} Numeric;

static void init(void *self, G_GNUC_UNUSED Fuzzer *fuzzer)
{
	*(Numeric *)self = (Numeric){ g_hash_table_new(NULL, NULL), g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

static void clear(void *self)
{
	g_hash_table_unref(((Numeric *)self)->solved);
	g_hash_table_unref(((Numeric *)self)->begun);
}

static Work *work_begun(const Numeric *numeric, const Round *round)
{
	Work *work = g_hash_table_lookup(numeric->begun, GUINT_TO_POINTER(round->attempt->obstacle));

	return work && work->pass->tried && work->round.way == round->way ? work : NULL;
}

static bool wants(const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, const Round *round, const void *state)
{
	return round->attempt->obstacle != GRAPH_NONE && (work_begun(self, round) || solving_is_due(state, round));
}

static void list(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const GoalList *listing)
{
	const RunRecord *run = &listing->recording->run;
	NodeId way = listing->round->way;
	GArray *goals = listing->goals;

	if (path_holds(fuzzer->graph, run->path, way))
		return;

	g_autoptr(GArray) deciding = deciding_comparisons(run, way, fuzzer->config->techniques.deciding_comparison);
	ARRAY_FOR_EACH(Comparison, comparison, deciding)
		if (comparison->hook != GRAPH_NONE && goals->len < GOALS_PER_EFFORT * (listing->effort + 1))
			g_array_append_vals(goals, (Goal[]){ goal_among(run, comparison, deciding) }, 1);
}

/* The first input to meet a comparison is progress, whatever the feedbacks say. */
static bool take(void *self, Fuzzer *fuzzer, const Goal *goal, Input solution)
{
	bool is_first = g_hash_table_add(((Numeric *)self)->solved, solving_key(&goal->comparison));

	return solving_run(fuzzer, solution, is_first) != RUN_KILLED;
}

static const SolvingOps ops = { .list = list, .take = take };

static void run(void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	Work *work = work_begun(self, round);

	/* A first pass is short, and a new test case may be just what the obstacle needs. */
	if (!work || (work->pass->effort > 0 && ((SolvingPass *)state)->effort == 0)) {
		solving_continue(state, &ops, self, fuzzer, round);
		if (!work)
			g_hash_table_insert(((Numeric *)self)->begun, GUINT_TO_POINTER(round->attempt->obstacle),
					    g_memdup2(&(Work){ *round, state }, sizeof(Work)));
		return;
	}
	solving_continue(work->pass, &ops, self, fuzzer, &work->round);
}

const StageOps stage_numeric = {
	.common = { .size = sizeof(Numeric), .init = init, .clear = clear },
	.state_size = sizeof(SolvingPass),
	.clear_state = solving_clear,
	.has_state_per_obstacle = true,
	.traces = true,
	.share = 0.7,
	.wants = wants,
	.run = run,
};
