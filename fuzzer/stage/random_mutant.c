#include "random_mutant.h"

#include "fuzzer/mutator/mutate.h"

/* How many times as long an input may get in one step, if growing raises a maximum that it holds. */
#define GROWTH_FACTOR 8

/* One mutant in so many grows by between these many bytes, which is how fixed buffers overflow. */
#define STRETCH_RARITY 256
#define SHORTEST_STRETCH 128
#define LONGEST_STRETCH 65536

/* Draws for a test case to take pieces from, until one is the best at some code near a target. */
#define DRAWS_FOR_NEAR 8

Input random_other_input(Fuzzer *fuzzer)
{
	unsigned draws = rng_one_in(&fuzzer->rng, 2) ? DRAWS_FOR_NEAR : 1;
	const Testcase *other;

	do
		other = corpus_draw(fuzzer->corpus, &fuzzer->rng);
	while (--draws > 0 && !other->near_for);
	return input_of(other->input);
}

static size_t pick_capacity(Fuzzer *fuzzer, size_t length, const Mutation *mutation)
{
	size_t wanted = mutation->grows ? length * GROWTH_FACTOR : length + length / 8;

	if (mutation->stretches)
		wanted = length + SHORTEST_STRETCH * rng_size(&fuzzer->rng, LONGEST_STRETCH / SHORTEST_STRETCH);
	return MIN(MAX(fuzzer->usual_length, wanted), fuzzer->max_length);
}

Draft random_mutant(Fuzzer *fuzzer, const Round *round)
{
	const Testcase *testcase = round->testcase;
	const GArray *const masks[] = { NULL, NULL, round->attempt->free_bytes, round->attempt->hot_bytes };
	Input input = input_of(testcase->input);
	Mutation mutation = {
		.rng = &fuzzer->rng,
		.tokens = fuzzer->tokens,
		.other = random_other_input(fuzzer),
		.mask = RNG_PICK(&fuzzer->rng, masks),
		.is_text = testcase->is_text,
		.grows = testcase->growth_held,
		.stretches = rng_one_in(&fuzzer->rng, STRETCH_RARITY),
	};
	Draft draft = runner_draft(fuzzer->runner, input, pick_capacity(fuzzer, input.length, &mutation));

	mutate(&draft, &mutation);
	return draft;
}
