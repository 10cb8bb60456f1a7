/*
 * A long campaign's corpus is mostly test cases that are the best at nothing and are seldom picked. Such a one goes
 * dormant: the stages forget their work on it, and a long input is compressed. Its next pick wakes it.
 */
#include "fuzzer.h"

#include <zlib.h>

/* A corpus of up to this many test cases stays awake. */
#define SMALL_CORPUS 1024

/* Rounds without a pick after which a test case may go dormant. They take about a minute. */
#define NEGLECTED_ROUNDS 4096

/* Test cases that are looked at in each round. */
#define LOOKS_PER_ROUND 4

/* Bytes. Compressing a shorter input saves too little. */
#define SHORTEST_PACKED 256

struct PackedInput {
	size_t length, packed_length;
	uint8_t bytes[];
};

size_t testcase_length(const Testcase *testcase)
{
	return testcase->input ? g_bytes_get_size(testcase->input) : testcase->packed->length;
}

GBytes *testcase_input(const Testcase *testcase)
{
	if (testcase->input)
		return g_bytes_ref(testcase->input);

	const PackedInput *packed = testcase->packed;
	uLongf length = packed->length;
	uint8_t *bytes = g_malloc(length);
	if (uncompress(bytes, &length, packed->bytes, packed->packed_length) != Z_OK)
		g_error("there is no memory left to unpack a test case");
	return g_bytes_new_take(bytes, length);
}

/* An input that would not shrink by a quarter stays as it is. */
static void pack(Testcase *testcase)
{
	const Input input = input_of(testcase->input);
	uLongf room = input.length - input.length / 4;
	g_autofree PackedInput *packed = g_malloc(sizeof(*packed) + room);

	if (compress2(packed->bytes, &room, input.bytes, input.length, Z_BEST_SPEED) != Z_OK)
		return;
	*packed = (PackedInput){ input.length, room };
	testcase->packed = g_memdup2(packed, sizeof(*packed) + room);
	g_clear_pointer(&testcase->input, g_bytes_unref);
}

void dormancy_wake(const Fuzzer *fuzzer, Testcase *testcase)
{
	testcase->last_round = fuzzer->schedule.rounds;
	testcase->is_dormant = false;
	if (!testcase->input)
		testcase->input = testcase_input(testcase);
	g_clear_pointer(&testcase->packed, g_free);
}

void dormancy_sweep(Fuzzer *fuzzer)
{
	const uint64_t now = fuzzer->schedule.rounds;
	const unsigned size = corpus_size(fuzzer->corpus);

	for (unsigned i = 0; i < LOOKS_PER_ROUND && size > SMALL_CORPUS; i++) {
		Testcase *testcase = corpus_get(fuzzer->corpus, (now * LOOKS_PER_ROUND + i) % size);

		if (testcase->is_dormant || testcase_is_favoured(testcase) ||
		    now - testcase->last_round < NEGLECTED_ROUNDS)
			continue;
		testcase->is_dormant = true;
		fuzzer_drop_attempts(fuzzer, testcase);
		if (testcase_length(testcase) >= SHORTEST_PACKED)
			pack(testcase);
	}
}
