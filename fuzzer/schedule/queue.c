/*
 * The floor of undirected work. It knows nothing of the targets, so that a near miss with a low score still gets its
 * time. Test cases that are the cheapest way to some code get the most.
 */
#include "testcase_queue.h"

#include <math.h>

/* How much more of the time a favoured test case gets than one whose code a cheaper one also runs. */
#define FAVOURED_WEIGHT 16.0

/* No faster test case does a favoured one's job, so being slow costs it less. */
static double weight_of(G_GNUC_UNUSED const void *context, const Fuzzer *fuzzer, const Testcase *testcase)
{
	double slowness = corpus_slowness(fuzzer->corpus, testcase);

	return testcase->favoured_for ? FAVOURED_WEIGHT / sqrt(slowness) : 1 / slowness;
}

static void init(void *self, Fuzzer *fuzzer)
{
	testcase_queue_init(self, fuzzer, weight_of, NULL);
}

const SchedulerOps scheduler_queue = {
	.common = { .size = sizeof(TestcaseQueue),
		    .init = init,
		    .clear = testcase_queue_clear,
		    .on_measure = testcase_queue_add },
	.exploiting_share = 0.15,
	.exploring_share = 0.5,
	.pick = testcase_queue_pick,
};
