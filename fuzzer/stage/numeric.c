/*
 * Solves the comparisons that decide an obstacle, where the value that they want is nowhere in the input. One that is
 * solved often shows no new edge, so the stage goes on from the solution to the next until the obstacle is passed.
 */
#include "solving.h"
#include "static/targets/nodes.h"

/* Of an obstacle's comparisons, the likeliest so many are tried in the first pass, and as many more in each next. */
#define GOALS_PER_EFFORT 3

typedef struct {
	Testcase *testcase;
	NodeId way;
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

/* Returns the pass that is under way at the round's obstacle, or NULL. `own` gets the round that it belongs to. */
static SolvingPass *pass_begun(const Numeric *numeric, const Fuzzer *fuzzer, const Round *round, Round *own)
{
	const NodeId obstacle = round->attempt->obstacle;
	const Work *work = g_hash_table_lookup(numeric->begun, GUINT_TO_POINTER(obstacle));

	if (!work || work->way != round->way || work->testcase->is_dormant)
		return NULL;
	*own = (Round){ work->testcase, fuzzer_attempt(fuzzer, work->testcase, obstacle), round->max_runs, work->way };

	SolvingPass *pass = fuzzer_stage_state(fuzzer, own, TECHNIQUE_numeric);
	return pass->tried ? pass : NULL;
}

static bool wants(const void *self, const Fuzzer *fuzzer, const Round *round, const void *state)
{
	Round own;

	return round->attempt->obstacle != GRAPH_NONE &&
	       (pass_begun(self, fuzzer, round, &own) || solving_is_due(state, round));
}

static void list(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const GoalList *listing)
{
	const RunRecord *run = &listing->recording->run;
	NodeId way = listing->round->way;

	if (path_holds(fuzzer->graph, run->path, way))
		return;

	g_autoptr(GArray) deciding = deciding_comparisons(run, way, fuzzer->config->techniques.deciding_comparison);
	solving_add_goals(listing, deciding, GOALS_PER_EFFORT * (listing->effort + 1), (Proviso){ 0 });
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
	Round own;
	SolvingPass *begun = pass_begun(self, fuzzer, round, &own);

	/* A first pass is short, and a new test case may be just what the obstacle needs. */
	if (!begun || (begun->effort > 0 && ((SolvingPass *)state)->effort == 0)) {
		solving_continue(state, &ops, self, fuzzer, round);
		if (!begun)
			g_hash_table_insert(((Numeric *)self)->begun, GUINT_TO_POINTER(round->attempt->obstacle),
					    g_memdup2(&(Work){ round->testcase, round->way }, sizeof(Work)));
		return;
	}
	/* Work on a test case keeps it from going dormant. */
	dormancy_wake(fuzzer, own.testcase);
	solving_continue(begun, &ops, self, fuzzer, &own);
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
