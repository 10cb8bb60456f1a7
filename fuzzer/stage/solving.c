#include "solving.h"

#include "arrays.h"

#include <xxhash.h>

/* Goals of one pass. A string that is compared byte by byte has one for each. */
#define MAX_GOALS 96

/* The first passes follow each other at once. Before each later one the test case has this many times its runs. */
#define EAGER_PASSES 2
#define RANDOM_RUNS_FACTOR 8

void solving_clear(void *state)
{
	SolvingPass *pass = state;

	g_clear_pointer(&pass->input, g_bytes_unref);
	g_clear_pointer(&pass->goals, g_array_unref);
	g_clear_pointer(&pass->tried, g_array_unref);
	g_clear_pointer(&pass->memo, g_byte_array_unref);
}

gpointer solving_key(const Comparison *comparison)
{
	const uint64_t parts[] = { comparison->hook, comparison->occurrence, comparison->position, comparison->wanted,
				   comparison->constant };

	return GSIZE_TO_POINTER(XXH3_64bits(parts, sizeof(parts)));
}

void solving_add_goals(const GoalList *listing, const GArray *checks, unsigned most, Proviso proviso)
{
	ARRAY_FOR_EACH(Comparison, comparison, checks) {
		if (comparison->hook == GRAPH_NONE || listing->goals->len == most)
			continue;

		Goal goal = goal_among(&listing->recording->run, comparison, checks);
		goal.proviso = proviso;
		g_array_append_val(listing->goals, goal);
	}
}

bool solving_is_due(const SolvingPass *pass, const Round *round)
{
	return round->testcase->random_runs >= pass->resumes_at;
}

static bool has_budget(void *fuzzer)
{
	return fuzzer_has_budget(fuzzer);
}

RunOutcome solving_run(Fuzzer *fuzzer, Input solution, bool keeps)
{
	Runner *runner = fuzzer->runner;
	double timeout = runner->options.timeout;

	runner->options.timeout = fuzzer->long_timeout;

	RunOutcome outcome = (keeps ? runner_keep : runner_try)(runner, solution);
	runner->options.timeout = timeout;
	return outcome;
}

static void offer(void *context, Input input)
{
	runner_try(((Fuzzer *)context)->runner, input);
}

SolveRequest solving_request(Fuzzer *fuzzer, Input input, Goal goal, GByteArray *memo)
{
	return (SolveRequest){ .tracer = fuzzer->tracer,
			       .graph = fuzzer->graph,
			       .error = &fuzzer->runner->error,
			       .input = input,
			       .max_length = fuzzer->max_length,
			       .goal = goal,
			       .memo = memo,
			       .has_budget = has_budget,
			       .offer = offer,
			       .context = fuzzer };
}

static bool was_tried(const SolvingPass *pass, const Comparison *comparison)
{
	ARRAY_FOR_EACH(Comparison, tried, pass->tried)
		if (comparison_equal(tried, comparison))
			return true;
	return false;
}

static void list_goals(SolvingPass *pass, const SolvingOps *ops, void *self, Fuzzer *fuzzer, const Round *round)
{
	g_autoptr(Recording) recording = tracer_record(fuzzer->tracer, input_of(pass->input), &fuzzer->runner->error);

	pass->goals = g_array_new(false, false, sizeof(Goal));
	if (recording)
		ops->list(self, fuzzer,
			  &(GoalList){ round, input_of(pass->input), recording, pass->effort, pass->goals });
	for (unsigned i = pass->goals->len; i-- > 0;)
		if (was_tried(pass, &g_array_index(pass->goals, Goal, i).comparison))
			g_array_remove_index(pass->goals, i);
}

/* Returns false if the round is over. */
static bool solve_next(SolvingPass *pass, const SolvingOps *ops, void *self, Fuzzer *fuzzer)
{
	SolveRequest request =
		solving_request(fuzzer, input_of(pass->input), g_array_index(pass->goals, Goal, 0), pass->memo);

	request.effort = pass->effort;
	request.seed = pass->seed;
	request.mends = ops->mends;
	request.spreads = ops->spreads;

	g_autoptr(GBytes) solution = NULL;
	SolveStatus status = numeric_solve(&request, &solution);

	if (status == SOLVE_INTERRUPTED)
		return false;
	pass->has_hope |= status == SOLVE_FAILED;
	g_byte_array_set_size(pass->memo, 0);
	g_array_append_val(pass->tried, request.goal.comparison);
	g_array_remove_index(pass->goals, 0);
	if (solution && ops->take(self, fuzzer, &request.goal, input_of(solution))) {
		g_bytes_unref(pass->input);
		pass->input = g_steal_pointer(&solution);
		g_clear_pointer(&pass->goals, g_array_unref);
	}
	return true;
}

/* The next pass starts from the input that this one has come to. */
static void end_pass(SolvingPass *pass, const Testcase *testcase)
{
	GBytes *input = pass->has_hope ? g_steal_pointer(&pass->input) : NULL;
	uint64_t pause = ++pass->effort < EAGER_PASSES ? 0 : RANDOM_RUNS_FACTOR * pass->runs * pass->effort;

	solving_clear(pass);
	*pass = (SolvingPass){ .input = input,
			       .effort = pass->effort,
			       .resumes_at = input ? testcase->random_runs + pause : UINT64_MAX };
}

void solving_continue(SolvingPass *pass, const SolvingOps *ops, void *self, Fuzzer *fuzzer, const Round *round)
{
	uint64_t runs_before = tracer_runs(fuzzer->tracer);
	bool is_over = false;

	if (!pass->tried) {
		pass->input = pass->input ?: g_bytes_ref(round->testcase->input);
		pass->tried = g_array_new(false, false, sizeof(Comparison));
		pass->memo = g_byte_array_new();
		pass->seed = rng_next(&fuzzer->rng);
	}
	while (!is_over && fuzzer_has_budget(fuzzer)) {
		if (!pass->goals)
			list_goals(pass, ops, self, fuzzer, round);
		is_over = !pass->goals->len || pass->tried->len == MAX_GOALS;
		if (!is_over && !solve_next(pass, ops, self, fuzzer))
			break;
	}
	pass->runs += tracer_runs(fuzzer->tracer) - runs_before;
	if (is_over)
		end_pass(pass, round->testcase);
}

void solving_allow_any_testcase(Fuzzer *fuzzer)
{
	fuzzer_set_timeout(fuzzer, MIN(fuzzer->long_timeout, MAX(fuzzer->usual_timeout, fuzzer->corpus->highest_cost)));
}

bool solving_continue_once(SolvingPass *pass, const SolvingOps *ops, void *self, Fuzzer *fuzzer, const Round *round)
{
	solving_allow_any_testcase(fuzzer);
	solving_continue(pass, ops, self, fuzzer, round);
	if (pass->effort == 0)
		return false;
	solving_clear(pass);
	*pass = (SolvingPass){ 0 };
	return true;
}
