/*
 * Gets past an obstacle whose field other parts of the input must agree with, as a count does with the items that
 * follow it. The wanted value makes the run fail before it gets there, so that no solver sees the field matter. This
 * stage puts the value in all the same, and solves the checks that then fail, one after the other.
 */
#include "arrays.h"
#include "detour.h"

/* Rounds that the test case at an obstacle has had from the cheaper stages, before this one takes the obstacle up. */
#define PATIENCE 12

/* The seeds that one obstacle is forced in. Each may be of another layout, of which only one has the bug. */
#define MAX_SEEDS 4

/* Of the comparisons that stop a run, the likeliest so many are tried. */
#define MAX_GOALS 2

/* The goals of one place, after which it is given up. */
#define MAX_TRIED 20

typedef struct {
	const Testcase *testcase;
	NodeId way;
	const Target *target;
} Task;

typedef struct {
	GHashTable *obstacles; /* that have been taken up */
	GArray *tasks;	       /* the one in hand comes first */

	/* Of the task in hand. */
	GBytes *input; /* NULL before it has begun */
	Goal goal;
	GByteArray *memo;
	GArray *places; /* that are left, the one in hand last. NULL until they are known */
	uint8_t value;
	SolvingPass pass;
} Forcing;

static void init(void *self, G_GNUC_UNUSED Fuzzer *fuzzer)
{
	*(Forcing *)self = (Forcing){ .obstacles = g_hash_table_new(NULL, NULL),
				      .tasks = g_array_new(false, false, sizeof(Task)),
				      .memo = g_byte_array_new() };
}

static void forget_task(Forcing *forcing)
{
	g_clear_pointer(&forcing->input, g_bytes_unref);
	g_clear_pointer(&forcing->places, g_array_unref);
	g_byte_array_set_size(forcing->memo, 0);
}

static void clear(void *self)
{
	Forcing *forcing = self;

	forget_task(forcing);
	solving_clear(&forcing->pass);
	g_hash_table_unref(forcing->obstacles);
	g_array_unref(forcing->tasks);
	g_byte_array_unref(forcing->memo);
}

static bool wants(const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, const Round *round,
		  G_GNUC_UNUSED const void *state)
{
	const Forcing *forcing = self;
	NodeId obstacle = round->attempt->obstacle;
	bool is_stubborn = obstacle != GRAPH_NONE && round->testcase->rounds >= PATIENCE &&
			   !g_hash_table_contains(forcing->obstacles, GUINT_TO_POINTER(obstacle));

	return forcing->tasks->len || is_stubborn;
}

static gint compare_burdens(gconstpointer a, gconstpointer b)
{
	double x = testcase_burden(*(Testcase *const *)a), y = testcase_burden(*(Testcase *const *)b);

	return (x > y) - (x < y);
}

/* The report that the test case gets furthest toward, or NULL. */
static const Target *target_led_by(const Fuzzer *fuzzer, const Testcase *testcase)
{
	const Tracking *tracking = fuzzer->direction.tracking;

	for (unsigned i = 0; i < tracking->target_count; i++)
		if (tracking->targets[i].target->report &&
		    testcase->reach[i].closeness >= fuzzer->corpus->best_closeness[i])
			return tracking->targets[i].target;
	return NULL;
}

static void add_tasks(Forcing *forcing, const Fuzzer *fuzzer, const Round *round)
{
	const Target *target = target_led_by(fuzzer, round->testcase);
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();

	for (unsigned i = 0; i < corpus_size(fuzzer->corpus) && target; i++) {
		Testcase *seed = corpus_get(fuzzer->corpus, i);

		if (seed->is_seed && target_led_by(fuzzer, seed) == target &&
		    path_holds(fuzzer->graph, corpus_path(fuzzer->corpus, seed), round->attempt->obstacle))
			g_ptr_array_add(chosen, seed);
	}
	if (target && !chosen->len)
		g_ptr_array_add(chosen, round->testcase);
	g_ptr_array_sort(chosen, compare_burdens);
	for (unsigned i = 0; i < MIN(chosen->len, MAX_SEEDS); i++)
		g_array_append_vals(forcing->tasks, &(Task){ chosen->pdata[i], round->way, target }, 1);
}

/* Returns false unless the likeliest of the comparisons that decide the obstacle wants one value. */
static bool begin_task(Forcing *forcing, Fuzzer *fuzzer, const Task *task)
{
	g_autoptr(GBytes) input = testcase_input(task->testcase);
	g_autoptr(Recording) recording = tracer_record(fuzzer->tracer, input_of(input), &fuzzer->runner->error);
	g_autoptr(GArray) deciding = recording ? deciding_comparisons(&recording->run, task->way,
								      fuzzer->config->techniques.deciding_comparison)
					       : NULL;
	const Comparison *first = deciding && deciding->len ? (const Comparison *)deciding->data : NULL;

	if (!first || first->hook == GRAPH_NONE || !predicate_is_equality(first->wanted))
		return false;
	forcing->input = g_steal_pointer(&input);
	forcing->goal = (Goal){ .comparison = *first };
	return true;
}

static uint32_t place_in_hand(const Forcing *forcing)
{
	return g_array_index(forcing->places, uint32_t, forcing->places->len - 1);
}

static void list(void *self, Fuzzer *fuzzer, const GoalList *listing)
{
	const Forcing *forcing = self;
	const Task *task = (const Task *)forcing->tasks->data;
	unsigned tracked = tracking_index_of(fuzzer->direction.tracking, task->target);

	if (tracked == TRACKER_TARGETS || forcing->pass.tried->len >= MAX_TRIED)
		return;

	bool has_passed = path_holds(fuzzer->graph, listing->recording->run.path, task->way);
	if (has_passed &&
	    (float)listing->recording->trace.progress[tracked].closeness >= task->testcase->reach[tracked].closeness) {
		solving_run(fuzzer, listing->input, true);
		return;
	}

	g_autoptr(GArray) checks = detour_checks(fuzzer, listing->recording, tracked, task->testcase);
	solving_add_goals(listing, checks, MAX_GOALS,
			  (Proviso){ has_passed, task->way, true, forcing->value, place_in_hand(forcing) });
}

static bool take(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, G_GNUC_UNUSED const Goal *goal, Input solution)
{
	return solving_run(fuzzer, solution, false) != RUN_KILLED;
}

static void mend_next_place(Forcing *forcing, Fuzzer *fuzzer, const Round *round)
{
	static const SolvingOps ops = { .list = list, .take = take, .mends = true };

	if (!forcing->pass.input) {
		GByteArray *forced = g_bytes_unref_to_array(g_bytes_ref(forcing->input));

		forced->data[place_in_hand(forcing)] = forcing->value;
		forcing->pass.input = g_byte_array_free_to_bytes(forced);
	}
	if (solving_continue_once(&forcing->pass, &ops, forcing, fuzzer, round))
		numbers_pop(forcing->places);
}

/* Returns false once the task is done. */
static bool take_step(Forcing *forcing, Fuzzer *fuzzer, const Round *round)
{
	if (!forcing->input)
		return begin_task(forcing, fuzzer, (const Task *)forcing->tasks->data);
	if (!forcing->places) {
		SolveRequest request = solving_request(fuzzer, input_of(forcing->input), forcing->goal, forcing->memo);

		forcing->places = numeric_guarded_places(&request, &forcing->value);
	} else {
		mend_next_place(forcing, fuzzer, round);
	}
	return !forcing->places || forcing->places->len;
}

static void run(void *self, Fuzzer *fuzzer, const Round *round, G_GNUC_UNUSED void *state)
{
	Forcing *forcing = self;

	if (!forcing->tasks->len) {
		g_hash_table_add(forcing->obstacles, GUINT_TO_POINTER(round->attempt->obstacle));
		add_tasks(forcing, fuzzer, round);
	}
	solving_allow_any_testcase(fuzzer);
	while (forcing->tasks->len && fuzzer_has_budget(fuzzer)) {
		if (take_step(forcing, fuzzer, round))
			continue;
		forget_task(forcing);
		g_array_remove_index(forcing->tasks, 0);
	}
}

const StageOps stage_forcing = {
	.common = { .size = sizeof(Forcing), .starts_late = true, .init = init, .clear = clear },
	.traces = true,
	.ignores_testcase = true,
	.share = 1.5,
	.finds_seldom = true,
	.wants = wants,
	.run = run,
};
