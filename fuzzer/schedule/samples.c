/*
 * Gives the seeds their turns, however far behind their mutants they have fallen. They are the only inputs that are
 * known to be whole, and one that is far from the target may still lack only one record.
 */
#include "testcase_queue.h"

static double weight_of(G_GNUC_UNUSED const void *context, const Fuzzer *fuzzer, const Testcase *testcase)
{
	return testcase->is_seed ? 1 / corpus_slowness(fuzzer->corpus, testcase) : 0;
}

static void init(void *self, Fuzzer *fuzzer)
{
	testcase_queue_init(self, fuzzer, weight_of, NULL);
}

const SchedulerOps scheduler_samples = {
	.common = { .size = sizeof(TestcaseQueue),
		    .starts_late = true,
		    .init = init,
		    .clear = testcase_queue_clear,
		    .on_measure = testcase_queue_add },
	.exploiting_share = 0.1,
	.exploring_share = 0.15,
	.pick = testcase_queue_pick,
};
