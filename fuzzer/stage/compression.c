/*
 * Mutates what a deflate stream holds, and writes that back as a stored block. The other stages then see plain bytes,
 * and this one mends the stream's sums and sizes in their mutants.
 */
#include "arrays.h"
#include "fuzzer/mutator/mutate.h"
#include "fuzzer/structure/deflate.h"
#include "fuzzer/structure/lengths.h"
#include "random_mutant.h"

/* Bytes by which a stream's content may grow in one mutant. */
#define GROWTH 512

/* Mutants of one test case. */
#define MUTANTS 100000

/* Bytes after a stream by which its end is recognised in a mutant. */
#define LANDMARK 4

typedef struct {
	GArray *streams; /* NULL until they have been looked for */
	unsigned mutants;
} Compression;

static void clear_state(void *state)
{
	g_clear_pointer(&((Compression *)state)->streams, g_array_unref);
}

static const GArray *streams_of(Compression *compression, const Testcase *testcase)
{
	return compression->streams = compression->streams ?: streams_find(input_of(testcase->input));
}

static bool wants(G_GNUC_UNUSED const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, const Round *round,
		  const void *state)
{
	const Compression *compression = state;

	return compression->streams ? compression->streams->len && compression->mutants < MUTANTS
				    : !round->testcase->parent || round->testcase->has_streams;
}

static bool rewrite(Fuzzer *fuzzer, const Round *round, const Stream *stream, Input plain, Draft *draft)
{
	const Input input = input_of(round->testcase->input);

	if (!stream_store(stream, draft, plain))
		return false;
	stream_mend(stream, draft, plain.length);
	lengths_follow(round->testcase->lengths, input,
		       (Change){ stream->packed.start, stream->packed.length, STORED_HEADER + plain.length }, draft);
	fuzzer_repair_after(fuzzer, round, TECHNIQUE_compression, draft);
	return true;
}

static size_t room_for(const Fuzzer *fuzzer, Input input, Input plain)
{
	return MAX(input.length, MIN(input.length + STORED_HEADER + plain.length, fuzzer->max_length));
}

/* The stored form of a seed runs the same code, so no feedback would keep it. */
static void keep_unpacked(Fuzzer *fuzzer, const Round *round, const Stream *stream)
{
	const Input input = input_of(round->testcase->input), plain = input_of(stream->plain);
	const size_t room = room_for(fuzzer, input, plain);
	g_autofree uint8_t *bytes = memcpy(g_malloc(room), input.bytes, input.length);
	Draft draft = { bytes, input.length, room };

	if (!stream_is_stored(stream, input) && rewrite(fuzzer, round, stream, plain, &draft))
		runner_keep(fuzzer->runner, draft_input(&draft));
}

static void submit_mutant(Fuzzer *fuzzer, const Round *round, const Stream *stream, uint8_t *room)
{
	const Input input = input_of(round->testcase->input), before = input_of(stream->plain);
	Draft plain = { memcpy(room, before.bytes, before.length), before.length,
			MIN(before.length + GROWTH, LONGEST_STORED) };

	mutate(&plain, &(Mutation){ .rng = &fuzzer->rng,
				    .tokens = fuzzer->tokens,
				    .other = before,
				    .is_text = input_is_text(before) });

	Draft draft = runner_draft(fuzzer->runner, input, room_for(fuzzer, input, draft_input(&plain)));
	/* With no room for it the test case itself is run, so that the round still ends. */
	rewrite(fuzzer, round, stream, draft_input(&plain), &draft);
	runner_submit(fuzzer->runner, &draft);
}

static void run(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	Compression *compression = state;
	const GArray *streams = streams_of(compression, round->testcase);
	g_autofree uint8_t *room = g_malloc(LONGEST_STORED);

	round->testcase->has_streams = streams->len;
	if (!round->testcase->parent && !compression->mutants) {
		ARRAY_FOR_EACH(Stream, stream, streams)
			keep_unpacked(fuzzer, round, stream);
	}
	for (; streams->len && fuzzer_has_budget(fuzzer); compression->mutants++)
		submit_mutant(fuzzer, round, &g_array_index(streams, Stream, rng_below(&fuzzer->rng, streams->len)),
			      room);
}

static void on_add(G_GNUC_UNUSED void *self, G_GNUC_UNUSED Fuzzer *fuzzer, const Newcomer *newcomer)
{
	Testcase *testcase = newcomer->testcase;

	testcase->has_streams = testcase->parent && testcase->parent->has_streams;
}

/* Whether what followed the stream in the test case stands in the draft after `length` bytes of content. */
static bool ends_after(const Stream *stream, Input before, const Draft *draft, size_t length)
{
	const size_t old_end = stream->packed.start + stream->packed.length;
	const size_t landmark = MIN(LANDMARK, before.length - old_end);
	const size_t end = stream->packed.start + STORED_HEADER + length;

	return length <= LONGEST_STORED && (landmark ? end + landmark <= draft->length : end == draft->length) &&
	       memcmp(draft->bytes + end, before.bytes + old_end, landmark) == 0;
}

static void repair(G_GNUC_UNUSED void *self, G_GNUC_UNUSED Fuzzer *fuzzer, const Testcase *testcase, void *state,
		   Draft *draft)
{
	const Input before = input_of(testcase->input);

	if (!testcase->has_streams)
		return;

	const GArray *streams = streams_of(state, testcase);
	ARRAY_FOR_EACH(Stream, stream, streams) {
		const size_t start = stream->packed.start;
		size_t length = g_bytes_get_size(stream->plain);

		if (!ends_after(stream, before, draft, length))
			length += draft->length - before.length;
		if (stream_is_stored(stream, before) && ends_after(stream, before, draft, length) &&
		    memcmp(draft->bytes + start, before.bytes + start, STORED_HEADER) == 0)
			stream_mend(stream, draft, length);
	}
}

const StageOps stage_compression = {
	.common = { .starts_late = true, .on_add = on_add },
	.state_size = sizeof(Compression),
	.clear_state = clear_state,
	.is_random = true,
	.share = 0.15,
	.wants = wants,
	.run = run,
	.repair = repair,
};
