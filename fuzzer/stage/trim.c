/* Cuts from a test case what makes no difference to its feedback, and keeps its known lengths right. */
#include "fuzzer/core/coverage.h"
#include "fuzzer/structure/mender.h"

#include <xxhash.h>

/* Bytes. Shorter cuts seldom keep a format whole, and take the most runs. */
#define SHORTEST_CUT 4

/* The finest cut, as a share of the input. */
#define MAX_PIECES 32

/*
 * Bytes that are left of a seed, and of an input whose run is ended early. What such an input holds beyond its path is
 * still material for its mutants, and only gets in their way when there is much of it.
 */
#define KEPT_MATERIAL 4096

typedef struct {
	GByteArray *kept; /* NULL until trimming starts, and after it */
	size_t shortest;
	size_t cut, end; /* the next piece to try */
	uint64_t behaviour;
	Mender *mender;	   /* only if the test case has lengths */
	bool knew_lengths; /* when it last started */
	bool is_done;
} Trim;

static void clear_state(void *state)
{
	Trim *trim = state;

	g_clear_pointer(&trim->kept, g_byte_array_unref);
	if (trim->mender)
		mender_clear(trim->mender);
	g_clear_pointer(&trim->mender, g_free);
}

static bool wants(G_GNUC_UNUSED const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, const Round *round,
		  const void *state)
{
	const Trim *trim = state;
	const Testcase *testcase = round->testcase;
	size_t length = g_bytes_get_size(testcase->input);
	bool is_worth_it =
		length > KEPT_MATERIAL || (testcase->parent && testcase->favoured_for && length >= 4 * SHORTEST_CUT);

	/* A large input gets a second pass once it is known to have lengths. */
	return trim->is_done ? length > KEPT_MATERIAL && testcase->lengths && !trim->knew_lengths : is_worth_it;
}

static uint64_t behaviour_of(Fuzzer *fuzzer, const Testcase *testcase, Input input, RunOutcome *outcome)
{
	const FeedbackMaps *maps = runner_maps(fuzzer->runner);

	*outcome = runner_try(fuzzer->runner, input);
	return XXH3_64bits_withSeed(maps->maxima, testcase->maxima_held ? CHANNEL_MAXIMA : SLOTS_OF_TRACKER,
				    coverage_hash(maps, fuzzer->runner->counter_count) + *outcome);
}

static void start(Fuzzer *fuzzer, const Testcase *testcase, Trim *trim)
{
	Input input = input_of(testcase->input);
	RunOutcome outcome;

	trim->behaviour = behaviour_of(fuzzer, testcase, input, &outcome);
	trim->kept = g_byte_array_append(g_byte_array_new(), input.bytes, input.length);
	trim->shortest = testcase->parent && outcome == RUN_FINISHED ? 1 : KEPT_MATERIAL;
	trim->cut = outcome <= RUN_LOST ? input.length / 2 : 0;
	trim->end = input.length;
	trim->is_done = false;
	trim->knew_lengths = testcase->lengths;
	if (testcase->lengths)
		trim->mender = g_memdup2((Mender[]){ mender_new(fuzzer, testcase) }, sizeof(Mender));
}

/* Moves on to the next piece that may be cut. Returns false if there is none. */
static bool find_piece(Trim *trim)
{
	size_t length = trim->kept->len;

	while (trim->cut >= MAX(SHORTEST_CUT, length / MAX_PIECES)) {
		if (trim->end >= trim->cut && length >= trim->cut + trim->shortest)
			return true;
		trim->cut /= 2;
		trim->end = length;
	}
	return false;
}

static void try_piece(Fuzzer *fuzzer, const Testcase *testcase, Trim *trim)
{
	Extent piece = { trim->end - trim->cut, trim->cut };
	g_autofree uint8_t *bytes = g_memdup2(trim->kept->data, trim->kept->len);
	Draft trial = { bytes, trim->kept->len, trim->kept->len };
	RunOutcome outcome;

	draft_resize(&trial, piece, 0);
	if (trim->mender)
		mender_mend(trim->mender, (Input){ trim->kept->data, trim->kept->len }, &trial);
	if (behaviour_of(fuzzer, testcase, draft_input(&trial), &outcome) == trim->behaviour)
		g_byte_array_append(g_byte_array_set_size(trim->kept, 0), trial.bytes, trial.length);
	trim->end = MIN(piece.start, trim->kept->len);
}

static void finish(Fuzzer *fuzzer, Testcase *testcase, Trim *trim)
{
	const bool knew_lengths = trim->knew_lengths;

	if (trim->kept->len < g_bytes_get_size(testcase->input)) {
		/* Much of a run's time goes into handing over a long input. */
		double kept_share = (double)trim->kept->len / (double)g_bytes_get_size(testcase->input);
		Input kept = { trim->kept->data, trim->kept->len };
		GArray *lengths = trim->mender ? mender_lengths(trim->mender, kept) : NULL;

		g_bytes_unref(testcase->input);
		testcase->input = g_bytes_new(kept.bytes, kept.length);
		testcase->random_seconds *= kept_share;
		fuzzer_reset_attempts(fuzzer, testcase);
		testcase->lengths = lengths;
	}
	clear_state(trim);
	*trim = (Trim){ .knew_lengths = knew_lengths, .is_done = true };
}

static void run(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	Trim *trim = state;

	if (!trim->kept)
		start(fuzzer, round->testcase, trim);
	while (find_piece(trim)) {
		if (!fuzzer_has_budget(fuzzer))
			return;
		try_piece(fuzzer, round->testcase, trim);
	}
	finish(fuzzer, round->testcase, trim);
}

const StageOps stage_trim = {
	.state_size = sizeof(Trim), .clear_state = clear_state, .share = 0.1, .wants = wants, .run = run
};
