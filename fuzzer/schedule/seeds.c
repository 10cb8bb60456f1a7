/*
 * SDFuzz's seed schedule. With state feedback it takes the test cases that get furthest into a target state, and
 * those that are the best at some code near one. With distance feedback a test case's energy follows AFLGo's annealing.
 */
#include "testcase_queue.h"

#include <math.h>

/* How much more of the time a test case gets if it is the best at some code anywhere, and again if that is near. */
#define FAVOURED_WEIGHT 8.0
#define NEAR_WEIGHT 4.0

/* Test cases that are weighed anew at each pick, since distances follow the difficulties and energy the temperature. */
#define REWEIGHED_PER_PICK 2

typedef struct {
	double nearest, furthest;
} DistanceRange;

static const DistanceRange no_distances = { INFINITY, 0 };

typedef struct {
	/* They take turns, so that thousands of leaders do not drown the few near test cases. */
	TestcaseQueue leaders, near;
	bool is_near_next;
	DistanceRange range, next_range; /* of all distances, and of those since reweighing last began anew */
	unsigned active_number;		 /* that the distances are for */
	unsigned near_number;
	unsigned next_reweighed;
} Seeds;

/* AFLGo's factor on energy, from 1/32 to 32. */
static double energy_of(const Seeds *seeds, const Fuzzer *fuzzer, const Testcase *testcase)
{
	double range = seeds->range.furthest - seeds->range.nearest, temperature = fuzzer->direction.temperature;

	if (range <= 0)
		return 1;

	double distance = testcase->distance < 0 ? 1 : (testcase->distance - seeds->range.nearest) / range;
	double power = (1 - distance) * (1 - temperature) + temperature / 2;
	return exp2(10 * (power - 0.5));
}

static double leader_weight(const void *seeds, const Fuzzer *fuzzer, const Testcase *testcase)
{
	bool uses_states = fuzzer->config->techniques.state_feedback;
	double weight = energy_of(seeds, fuzzer, testcase) / sqrt(corpus_slowness(fuzzer->corpus, testcase));

	if (uses_states ? !corpus_is_leader(fuzzer->corpus, testcase) : testcase->distance < 0)
		return 0;
	if (uses_states && testcase_is_near(testcase))
		weight *= NEAR_WEIGHT;
	return testcase_is_favoured(testcase) ? FAVOURED_WEIGHT * weight : weight;
}

static double near_weight(const void *seeds, const Fuzzer *fuzzer, const Testcase *testcase)
{
	if (!fuzzer->config->techniques.state_feedback || !testcase->near_for)
		return 0;
	return energy_of(seeds, fuzzer, testcase) / sqrt(corpus_slowness(fuzzer->corpus, testcase));
}

static void init(void *self, Fuzzer *fuzzer)
{
	Seeds *seeds = self;

	seeds->range = seeds->next_range = no_distances;
	testcase_queue_init(&seeds->leaders, fuzzer, leader_weight, seeds);
	testcase_queue_init(&seeds->near, fuzzer, near_weight, seeds);
}

static void clear(void *self)
{
	Seeds *seeds = self;

	testcase_queue_clear(&seeds->leaders);
	testcase_queue_clear(&seeds->near);
}

static void widen(DistanceRange *range, double distance)
{
	*range = (DistanceRange){ MIN(range->nearest, distance), MAX(range->furthest, distance) };
}

static void measure_distance(Seeds *seeds, const Fuzzer *fuzzer, Testcase *testcase, Path path)
{
	testcase->distance = distance_of_path(fuzzer->direction.distances, path);
	if (testcase->distance < 0)
		return;
	widen(&seeds->range, testcase->distance);
	widen(&seeds->next_range, testcase->distance);
}

static void on_measure(void *self, Fuzzer *fuzzer, Testcase *testcase, Path path)
{
	Seeds *seeds = self;

	if (fuzzer->config->techniques.distance_feedback)
		measure_distance(seeds, fuzzer, testcase, path);
	testcase_queue_add(&seeds->leaders, fuzzer, testcase, path);
	testcase_queue_add(&seeds->near, fuzzer, testcase, path);
}

static void reweigh_next(Seeds *seeds, Fuzzer *fuzzer)
{
	if (seeds->next_reweighed == corpus_size(fuzzer->corpus)) {
		seeds->range = seeds->next_range;
		seeds->next_range = no_distances;
		seeds->next_reweighed = 0;
	}

	Testcase *testcase = corpus_get(fuzzer->corpus, seeds->next_reweighed++);
	on_measure(seeds, fuzzer, testcase, corpus_path(fuzzer->corpus, testcase));
}

/* Other targets give other distances. All must be known before any is turned into a weight. */
static void reweigh_all(Seeds *seeds, const Fuzzer *fuzzer)
{
	const Corpus *corpus = fuzzer->corpus;

	seeds->range = seeds->next_range = no_distances;
	for (unsigned i = 0; i < corpus_size(corpus) && fuzzer->config->techniques.distance_feedback; i++)
		measure_distance(seeds, fuzzer, corpus_get(corpus, i), corpus_path(corpus, corpus_get(corpus, i)));
	testcase_queue_reweigh(&seeds->leaders);
	testcase_queue_reweigh(&seeds->near);
	seeds->active_number = fuzzer->direction.active_number;
}

static void refresh(void *self, Fuzzer *fuzzer)
{
	Seeds *seeds = self;

	if (seeds->active_number != fuzzer->direction.active_number)
		reweigh_all(seeds, fuzzer);
	else if (seeds->near_number != fuzzer->direction.near_number)
		testcase_queue_reweigh(&seeds->near);
	seeds->near_number = fuzzer->direction.near_number;
}

static Pick pick(void *self, Fuzzer *fuzzer)
{
	Seeds *seeds = self;
	TestcaseQueue *queues[] = { &seeds->leaders, &seeds->near };

	for (unsigned i = 0; i < REWEIGHED_PER_PICK && fuzzer->config->techniques.distance_feedback; i++)
		reweigh_next(seeds, fuzzer);
	seeds->is_near_next = !seeds->is_near_next;

	Pick first = testcase_queue_next(queues[seeds->is_near_next]);
	return first.testcase ? first : testcase_queue_next(queues[!seeds->is_near_next]);
}

const SchedulerOps scheduler_seeds = {
	.common = { .size = sizeof(Seeds), .init = init, .clear = clear, .on_measure = on_measure, .refresh = refresh },
	.exploiting_share = 0.3,
	.exploring_share = 0.25,
	.pick = pick,
};
