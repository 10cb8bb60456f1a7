#include "mender.h"

#include "lengths.h"

/* A stage gives up on an input after many drafts that needed nothing, so it starts anew after this many. */
#define DRAFTS_PER_START 32

Mender mender_new(Fuzzer *fuzzer, const Testcase *parent)
{
	Mender mender = { .fuzzer = fuzzer,
			  .testcase = { .input = parent ? testcase_input(parent) : g_bytes_new("", 0) } };

	mender.testcase.has_streams = parent && parent->has_streams;
	mender.testcase.lengths = parent && parent->lengths ? g_array_ref(parent->lengths) : NULL;
	return mender;
}

void mender_clear(Mender *mender)
{
	fuzzer_drop_attempts(mender->fuzzer, &mender->testcase);
	g_clear_pointer(&mender->testcase.lengths, g_array_unref);
	g_bytes_unref(mender->testcase.input);
}

GArray *mender_lengths(const Mender *mender, Input input)
{
	const Testcase *testcase = &mender->testcase;

	return testcase->lengths ? lengths_inherit(testcase->lengths, input_of(testcase->input), input) : NULL;
}

static void move_on(Mender *mender, Input input)
{
	Testcase *testcase = &mender->testcase;
	GArray *lengths = mender_lengths(mender, input);

	fuzzer_reset_attempts(mender->fuzzer, testcase);
	g_bytes_unref(testcase->input);
	testcase->input = g_bytes_new(input.bytes, input.length);
	testcase->lengths = lengths;
}

bool mender_mend(Mender *mender, Input before, Draft *draft)
{
	g_autoptr(GBytes) edited = g_bytes_new(draft->bytes, draft->length);
	Testcase *testcase = &mender->testcase;

	if (++mender->drafts % DRAFTS_PER_START == 0 || !input_equal(input_of(testcase->input), before))
		move_on(mender, before);
	fuzzer_repair(mender->fuzzer,
		      &(Round){ testcase, fuzzer_attempt(mender->fuzzer, testcase, GRAPH_NONE), 0, GRAPH_NONE }, draft);
	return !input_equal(input_of(edited), draft_input(draft));
}
