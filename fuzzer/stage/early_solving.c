/*
 * Solves for the fault as soon as a test case has got a report's whole stack by much new code. Such a test case is
 * often large and slow, so the schedulers would take minutes to give it the picks that fault_solving needs.
 */
#include "fault_goals.h"

/* Nodes that no other test case with a whole stack has run. */
#define FEWEST_NEW_NODES 24

typedef struct {
	bool *has_run;	  /* for each node, in a test case with a whole stack */
	GPtrArray *queue; /* of test cases; the one in hand comes first */
	SolvingPass pass;
} EarlySolving;

static void init(void *self, Fuzzer *fuzzer)
{
	*(EarlySolving *)self =
		(EarlySolving){ .has_run = g_new0(bool, fuzzer->graph->node_count), .queue = g_ptr_array_new() };
}

static void clear(void *self)
{
	EarlySolving *solving = self;

	g_free(solving->has_run);
	g_ptr_array_unref(solving->queue);
	solving_clear(&solving->pass);
}

static void on_measure(void *self, Fuzzer *fuzzer, Testcase *testcase, Path path)
{
	EarlySolving *solving = self;
	const Tracking *tracking = fuzzer->direction.tracking;
	bool has_arrived = false;
	unsigned new_nodes = 0;

	for (unsigned i = 0; i < tracking->target_count; i++)
		has_arrived |= tracking->targets[i].target->report && testcase->reach[i].closeness >= 1;
	for (size_t i = 0; i < path.count && has_arrived; i++) {
		new_nodes += !solving->has_run[path.nodes[i]];
		solving->has_run[path.nodes[i]] = true;
	}
	if (new_nodes >= FEWEST_NEW_NODES)
		g_ptr_array_add(solving->queue, testcase);
}

static bool wants(const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, G_GNUC_UNUSED const Round *round,
		  G_GNUC_UNUSED const void *state)
{
	return ((const EarlySolving *)self)->queue->len;
}

static void list(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const GoalList *listing)
{
	list_fault_goals(fuzzer, listing);
}

static bool take(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, G_GNUC_UNUSED const Goal *goal, Input solution)
{
	solving_run(fuzzer, solution, false);
	return false;
}

static void run(void *self, Fuzzer *fuzzer, const Round *round, G_GNUC_UNUSED void *state)
{
	static const SolvingOps ops = { .list = list, .take = take, .spreads = true };
	EarlySolving *solving = self;
	const Testcase *testcase = solving->queue->pdata[0];

	if (!solving->pass.input)
		solving->pass.input = testcase_input(testcase);
	if (solving_continue_once(&solving->pass, &ops, self, fuzzer, round))
		g_ptr_array_remove_index(solving->queue, 0);
}

const StageOps stage_early_solving = {
	.common = { .size = sizeof(EarlySolving), .init = init, .clear = clear, .on_measure = on_measure },
	.traces = true,
	.ignores_testcase = true,
	.share = 2,
	.finds_seldom = true,
	.wants = wants,
	.run = run,
};
