/*
 * Repeats in other test cases the small edits that once led to code which few runs get to. Coverage rewards such an
 * edit only the first time, though the fault may need it together with what another test case has.
 */
#include "arrays.h"
#include "fuzzer/core/fuzzer.h"
#include "fuzzer/structure/lengths.h"

/* Bytes that an edit may take out, and put in. */
#define LONGEST_EDIT 16

/* Edits that are remembered. Beyond this a new one takes the place of any other. */
#define MOST_GRAFTS 1024

/* Of this many edits that are drawn, the one whose code has run least is made. */
#define DRAWS 3

/* Of a longer input, a part of this many bytes is searched for an edit's place. */
#define SEARCHED_BYTES 4096

/* Mutants for each edit that is known, of a test case whose code is near a target. Any other gets one. */
#define MUTANTS_PER_GRAFT 16

typedef struct {
	Change change;
	uint8_t bytes[LONGEST_EDIT]; /* that it added */
	uint8_t before;		     /* the byte that it followed */
	uint32_t counter;	     /* of the code that it led to */
} Graft;

typedef struct {
	Graft grafts[MOST_GRAFTS];
	unsigned count;
} Grafts;

typedef struct {
	unsigned mutants;
} Grafting;

/* Returns 1 + the counter of some of its new code, or 0. */
static uint32_t new_counter(const Fuzzer *fuzzer, const Newcomer *newcomer)
{
	ARRAY_FOR_EACH(NodeId, node, newcomer->new_nodes)
		if (fuzzer_counter_of(fuzzer, *node))
			return fuzzer_counter_of(fuzzer, *node);
	return 0;
}

static void on_add(void *self, Fuzzer *fuzzer, const Newcomer *newcomer)
{
	Grafts *known = self;
	const uint32_t counter = new_counter(fuzzer, newcomer);

	if (!counter || newcomer->testcase->crashes || !newcomer->origin.length)
		return;

	const Input input = input_of(newcomer->testcase->input);
	const Change change = change_between(newcomer->origin, input);
	if (!change.added || MAX(change.added, change.removed) > LONGEST_EDIT)
		return;

	Graft *graft =
		&known->grafts[known->count < MOST_GRAFTS ? known->count++ : rng_below(&fuzzer->rng, MOST_GRAFTS)];
	*graft = (Graft){ change, .before = change.start ? input.bytes[change.start - 1] : '\n',
			  .counter = counter - 1 };
	memcpy(graft->bytes, input.bytes + change.start, change.added);
}

static bool wants(const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, const Round *round, const void *state)
{
	const Testcase *testcase = round->testcase;
	const unsigned most = ((const Grafts *)self)->count * (testcase_is_near(testcase) ? MUTANTS_PER_GRAFT : 1);

	return testcase_is_favoured(testcase) && g_bytes_get_size(testcase->input) &&
	       ((const Grafting *)state)->mutants < most;
}

static const Graft *draw(const Grafts *known, Fuzzer *fuzzer)
{
	const uint64_t *hits = fuzzer->runner->counter_hits;
	const Graft *rarest = NULL;

	for (unsigned i = 0; i < DRAWS; i++) {
		const Graft *graft = &known->grafts[rng_below(&fuzzer->rng, known->count)];

		if (!rarest || hits[graft->counter] < hits[rarest->counter])
			rarest = graft;
	}
	return rarest;
}

/* After any byte like the one that it followed. A binary format's fields are as likely to be at the same offset. */
static size_t place_for(const Graft *graft, const Testcase *testcase, Rng *rng)
{
	const Input input = input_of(testcase->input);
	const size_t first = input.length > SEARCHED_BYTES ? rng_below(rng, input.length - SEARCHED_BYTES + 1) : 0;
	size_t place = MIN(graft->change.start, input.length), seen = 0;

	if (!testcase->is_text && rng_one_in(rng, 2))
		return place;
	for (size_t i = first; i < MIN(input.length, first + SEARCHED_BYTES); i++)
		if (input.bytes[i] == graft->before && rng_one_in(rng, ++seen))
			place = i + 1;
	return place;
}

static void run(void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	Grafting *grafting = state;
	const Input input = input_of(round->testcase->input);

	for (; wants(self, fuzzer, round, state) && fuzzer_has_budget(fuzzer); grafting->mutants++) {
		const Graft *graft = draw(self, fuzzer);
		const size_t place = place_for(graft, round->testcase, &fuzzer->rng);
		Draft draft = runner_draft(fuzzer->runner, input, MIN(input.length + LONGEST_EDIT, fuzzer->max_length));

		if (!draft_replace(&draft, (Extent){ place, MIN(graft->change.removed, input.length - place) },
				   (Input){ graft->bytes, graft->change.added }))
			continue;
		fuzzer_repair(fuzzer, round, &draft);
		runner_submit(fuzzer->runner, &draft);
	}
}

const StageOps stage_grafting = {
	.common = { .size = sizeof(Grafts), .starts_late = true, .on_add = on_add },
	.state_size = sizeof(Grafting),
	.is_random = true,
	.share = 0.15,
	.finds_seldom = true,
	.wants = wants,
	.run = run,
};
