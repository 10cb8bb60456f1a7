/* Mutants from a harness's own LLVMFuzzerCustomMutator and LLVMFuzzerCustomCrossOver, which run inside the program. */
#include "fuzzer/core/fuzzer.h"

/* Mutants in a round's first order. Each later one is twice as large, so that a slow mutator overruns by little. */
#define FIRST_ORDER 8

/* Processor seconds for filling one order. */
#define ORDER_TIMEOUT 2.0

/* A mutator may unpack its input into the same buffer, so it gets this many times the room that havoc does. */
#define ROOM_FACTOR 8

typedef struct {
	bool has_failed;
} Custom;

static MutantOrder *order_of(const Fuzzer *fuzzer)
{
	return &executor_channel(fuzzer->runner->executor)->order;
}

static size_t capacity_for(const Fuzzer *fuzzer, const Testcase *testcase)
{
	size_t wanted = MAX(ROOM_FACTOR * fuzzer->usual_length, 2 * g_bytes_get_size(testcase->input));

	return MIN(wanted, MIN(fuzzer->max_length, ORDER_BYTES / 2));
}

static bool wants(G_GNUC_UNUSED const void *self, const Fuzzer *fuzzer, const Round *round,
		  G_GNUC_UNUSED const void *state)
{
	return executor_channel(fuzzer->runner->executor)->has_mutator &&
	       g_bytes_get_size(round->testcase->input) <= capacity_for(fuzzer, round->testcase);
}

static void prepare(Fuzzer *fuzzer, size_t capacity, unsigned count)
{
	Input other = input_of(corpus_draw(fuzzer->corpus, &fuzzer->rng)->input);
	MutantOrder *order = order_of(fuzzer);

	order->made = 0;
	order->seed = rng_next(&fuzzer->rng);
	order->capacity = capacity;
	order->other_length = MIN(other.length, capacity);
	memcpy(order->bytes, other.bytes, order->other_length);
	for (unsigned i = 0; i < ORDER_TOKENS; i++) {
		Input token = tokens_pick(fuzzer->tokens, &fuzzer->rng, false);

		order->tokens[i].length = MIN(token.length, sizeof(order->tokens[i].bytes));
		memcpy(order->tokens[i].bytes, token.bytes, order->tokens[i].length);
	}
	order->wanted = count;
}

/* Past the runner, since this is no run of the program's: it is not counted, and what it covers is no find. */
static bool place(Fuzzer *fuzzer, Input input)
{
	Runner *runner = fuzzer->runner;
	RunOptions options = { .mode = runner->options.mode, .timeout = ORDER_TIMEOUT };
	RunResult result;
	bool ran = executor_run_one(runner->executor, input, &options, &result, &runner->error);

	order_of(fuzzer)->wanted = 0;
	return !ran || result.outcome == RUN_FINISHED;
}

static void run_mutants(Fuzzer *fuzzer)
{
	const MutantOrder *order = order_of(fuzzer);

	for (unsigned i = 0; i < MIN(order->made, CHANNEL_MAX_INPUTS); i++) {
		InputSlice slice = order->mutants[i];

		if (slice.offset > ORDER_BYTES || slice.length > ORDER_BYTES - slice.offset)
			continue;

		Draft draft = runner_draft(fuzzer->runner, (Input){ order->bytes + slice.offset, slice.length }, 0);
		runner_submit(fuzzer->runner, &draft);
	}
	runner_flush(fuzzer->runner);
}

static void run(void *self, Fuzzer *fuzzer, const Round *round, G_GNUC_UNUSED void *state)
{
	Custom *custom = self;
	bool made_all = true, made_any = true;

	for (unsigned count = FIRST_ORDER; made_all && made_any && fuzzer_has_budget(fuzzer);
	     count = MIN(2 * count, CHANNEL_MAX_INPUTS)) {
		uint64_t runs_before = fuzzer->runner->counts.runs;

		prepare(fuzzer, capacity_for(fuzzer, round->testcase), count);
		made_all = place(fuzzer, input_of(round->testcase->input));
		run_mutants(fuzzer);
		made_any = fuzzer->runner->counts.runs > runs_before;
	}
	if (!made_all && !custom->has_failed)
		note("the harness's own mutator crashed or hung on entry %u of the queue; the mutants that it does "
		     "make are still run",
		     round->testcase->id);
	custom->has_failed |= !made_all;
}

/* It gets about half of the time. The other stages still trim and solve comparisons, which it cannot. */
const StageOps stage_custom = {
	.common = { .size = sizeof(Custom) }, .is_random = true, .share = 2, .wants = wants, .run = run
};
