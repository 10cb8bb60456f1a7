/*
 * Makes the fault itself a goal, for a test case that gets to a site. Then it turns the comparisons before the site,
 * and takes the slack out of those that bound something.
 */
#include "arrays.h"
#include "fault_goals.h"

/* Comparisons before a site that the first pass works on. Each next pass takes as many more. */
#define TURNS_PER_EFFORT 8

typedef struct {
	GHashTable *solved; /* by solving_key() */
	GArray *before;	    /* HookId: the comparisons that bear on the sites, the likeliest first */
} FaultSolving;

static void init(void *self, Fuzzer *fuzzer)
{
	FaultSolving *solving = self;
	const GPtrArray *targets = fuzzer->direction.targets;

	solving->solved = g_hash_table_new(NULL, NULL);
	solving->before = numbers_new();
	for (unsigned i = 0; i < targets->len; i++) {
		if (!target_is_foremost(targets, i) || !target_sites(targets->pdata[i]))
			continue;

		g_autoptr(GArray) before = comparisons_before_site(fuzzer->graph, targets->pdata[i]);
		g_autoptr(GArray) slice = site_slice(fuzzer->graph, targets->pdata[i]);
		for (unsigned j = 0; j < MAX(before->len, slice->len); j++) {
			if (j < slice->len)
				numbers_add(solving->before, g_array_index(slice, HookId, j));
			if (j < before->len)
				numbers_add(solving->before, g_array_index(before, HookId, j));
		}
	}
}

static void clear(void *self)
{
	g_hash_table_unref(((FaultSolving *)self)->solved);
	g_array_unref(((FaultSolving *)self)->before);
}

static bool wants(G_GNUC_UNUSED const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, const Round *round,
		  const void *state)
{
	return round->testcase->reaches_goal && testcase_is_near(round->testcase) && solving_is_due(state, round);
}

/* The other outcome, and for a bound also the last value that has this outcome. */
static void list_turns(const FaultSolving *solving, const GoalList *listing, const Compare *entry)
{
	const Graph *graph = listing->recording->run.graph;
	Comparison turns[] = { comparison_of_entry(graph, entry), comparison_of_entry(graph, entry) };
	Predicate predicate = turns[0].wanted = graph->hooks[entry->hook].meaning;
	uint64_t operands[2];

	predicate = comparison_is_met(graph, &turns[0], entry) ? predicate : predicate_negate(predicate);
	comparison_operands(graph, &turns[0], entry, operands);
	turns[0].wanted = predicate_negate(predicate);
	turns[1].wanted = (predicate & ~PREDICATE_ORDERS) | PREDICATE_EQUAL;
	turns[1].has_constant = !(predicate & PREDICATE_EQUAL);
	turns[1].constant = turns[1].has_constant ? operands[1] + (predicate & PREDICATE_LESS ? -1 : 1) : 0;
	for (unsigned i = 0; i < (predicate_is_bound(predicate) ? 2 : 1); i++)
		if (listing->effort > 0 || !g_hash_table_contains(solving->solved, solving_key(&turns[i])))
			add_unmet_goal(listing, (Goal){ .comparison = turns[i] });
}

static void list(void *self, Fuzzer *fuzzer, const GoalList *listing)
{
	const FaultSolving *solving = self;
	GArray *goals = listing->goals;

	list_fault_goals(fuzzer, listing);

	unsigned most = goals->len + TURNS_PER_EFFORT * (listing->effort + 1);
	for (unsigned i = 0; i < solving->before->len && goals->len < most; i++) {
		const Compare *entry =
			last_entry(listing->recording->run.log, g_array_index(solving->before, HookId, i));

		if (entry)
			list_turns(solving, listing, entry);
	}
}

/* The first input to meet a goal is kept if it still gets to a site, and has its own turn there. */
static bool take(void *self, Fuzzer *fuzzer, const Goal *goal, Input solution)
{
	Runner *runner = fuzzer->runner;
	uint64_t kept = runner->counts.kept;
	bool is_first = g_hash_table_add(((FaultSolving *)self)->solved, solving_key(&goal->comparison));

	if (solving_run(fuzzer, solution, false) <= RUN_LOST && is_first && runner->counts.kept == kept &&
	    runner_reached_goal(runner))
		solving_run(fuzzer, solution, true);
	return false;
}

static void run(void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	solving_continue(state, &(SolvingOps){ .list = list, .take = take, .spreads = true }, self, fuzzer, round);
}

const StageOps stage_fault_solving = {
	.common = { .size = sizeof(FaultSolving), .init = init, .clear = clear },
	.state_size = sizeof(SolvingPass),
	.clear_state = solving_clear,
	.traces = true,
	.share = 0.7,
	.wants = wants,
	.run = run,
};
