/* Gives time to the test cases that hold one of the maxima, which are the nearest to failing in some way. */
#include "testcase_queue.h"

/* How much more of the time a test case gets if growing raises its maximum. It is slow by right. */
#define GROWING_WEIGHT 32.0

/* A test case that is this many times slower than most has grown by repeats, and random edits add little to that. */
#define SLOWEST_GROWING 20

static double weight_of(G_GNUC_UNUSED const void *context, const Fuzzer *fuzzer, const Testcase *testcase)
{
	double slowness = corpus_slowness(fuzzer->corpus, testcase);

	if (testcase->growth_held && (!testcase->random_runs || slowness < SLOWEST_GROWING))
		return GROWING_WEIGHT;
	return testcase->maxima_held ? 1 / slowness : 0;
}

static void init(void *self, Fuzzer *fuzzer)
{
	testcase_queue_init(self, fuzzer, weight_of, NULL);
}

const SchedulerOps scheduler_maxima = {
	.common = { .size = sizeof(TestcaseQueue),
		    .init = init,
		    .clear = testcase_queue_clear,
		    .on_measure = testcase_queue_add },
	.exploiting_share = 0.15,
	.exploring_share = 0.1,
	.pick = testcase_queue_pick,
};
