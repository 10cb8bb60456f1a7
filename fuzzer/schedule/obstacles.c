/*
 * Gives time to obstacles, and only then chooses a test case for each. So a deep input gets its obstacle's time however
 * slow it is, and slowness only decides between inputs that get to the same obstacle.
 */
#include "fair_queue.h"
#include "fuzzer/core/periodic.h"
#include "fuzzer/exec/clock.h"
#include "obstacle_search.h"
#include "static/targets/nodes.h"

/* The test cases that an obstacle chooses among: the cheapest that gets there, and the latest. */
#define CANDIDATES 8

/* How much more of an obstacle's time the cheapest test case gets than each of the others. */
#define CHEAPEST_WEIGHT 4.0

/* The most of the time that searching for obstacles may take. With many targets, scheduling them takes its part. */
#define SEARCHING_SHARE 0.04
#define CROWDED_SEARCHING_SHARE 0.02

/* WindRanger's switch: the fuzzer explores once every obstacle has run this often, and in this share of all runs. */
#define FEWEST_TRIES 50000
#define TRIES_SHARE 0.25

/* The functions of this many of the heaviest obstacles count as near the targets. */
#define FOREMOST_OBSTACLES 6

typedef struct {
	Testcase *testcase;
	double seconds;
} Candidate;

typedef struct {
	NodeId branch, way; /* the second is the heaviest of those that are wanted */
	unsigned tracked;   /* the target whose leaders serve it, or ANY_TESTCASE */
	double weight;	    /* 0 once it is passed */
	double seconds;
	uint64_t runs, earlier_hits;	  /* on its picks; and through its branch, before it was found */
	Candidate candidates[CANDIDATES]; /* the cheapest comes first */
	unsigned latest;
	bool has_work; /* as in the Attempt of its last pick */
} Obstacle;

typedef struct {
	const Fuzzer *fuzzer;
	GArray *obstacles; /* all that there have ever been */
	uint32_t *numbers; /* for the start of each block, 1 + the index of its obstacle, or 0 */
	FairQueue *queue;
	ObstacleSearch *search;
	unsigned tracking_number;
	bool is_stale;
	Throttle searching;
	Obstacle *picked; /* with the next, valid until the round is charged */
	Candidate *picked_candidate;
} Obstacles;

static Obstacle *obstacle_at(const Obstacles *obstacles, uint32_t index)
{
	return &g_array_index(obstacles->obstacles, Obstacle, index);
}

static double owed(const void *context, uint32_t index)
{
	const Obstacles *obstacles = context;
	const Obstacle *obstacle = obstacle_at(obstacles, index);
	unsigned difficulty = distance_table_difficulty(obstacles->fuzzer->direction.distances, obstacle->branch);

	return obstacle->weight / difficulty / (obstacle->seconds + ROUND_TIME);
}

static void init(void *self, Fuzzer *fuzzer)
{
	Obstacles *obstacles = self;

	obstacles->fuzzer = fuzzer;
	obstacles->obstacles = g_array_new(FALSE, TRUE, sizeof(Obstacle));
	obstacles->numbers = g_new0(uint32_t, fuzzer->graph->node_count);
	obstacles->search = obstacle_search_new(fuzzer);
	obstacles->queue = fair_queue_new(owed, obstacles);
}

static void clear(void *self)
{
	Obstacles *obstacles = self;

	obstacle_search_free(obstacles->search);
	g_array_unref(obstacles->obstacles);
	g_free(obstacles->numbers);
	fair_queue_free(obstacles->queue);
}

/* The obstacles of these tracked targets start anew, since other test cases have to get there. */
static void restart_obstacles(Obstacles *obstacles, unsigned tracked_bits)
{
	ARRAY_FOR_EACH(Obstacle, obstacle, obstacles->obstacles)
		if (tracked_bits & 1U << obstacle->tracked)
			*obstacle = (Obstacle){ .branch = obstacle->branch, .tracked = ANY_TESTCASE };
	obstacles->searching.due = 0;
}

static void refresh(void *self, Fuzzer *fuzzer)
{
	Obstacles *obstacles = self;

	if (obstacles->tracking_number != fuzzer->direction.tracking_number) {
		obstacle_search_forget_leaders(obstacles->search);
		restart_obstacles(obstacles, (1U << TRACKER_TARGETS) - 1);
	}
	obstacles->tracking_number = fuzzer->direction.tracking_number;
	obstacles->is_stale = true;
}

static void add_candidate(Obstacle *obstacle, Testcase *testcase)
{
	Candidate *cheapest = &obstacle->candidates[0];

	for (unsigned i = 0; i < CANDIDATES; i++)
		if (obstacle->candidates[i].testcase == testcase)
			return;
	if (!cheapest->testcase || testcase_burden(testcase) < testcase_burden(cheapest->testcase) / 2) {
		*cheapest = (Candidate){ testcase, 0 };
		return;
	}
	obstacle->latest = obstacle->latest % (CANDIDATES - 1) + 1;
	/* It starts level with the cheapest, or a stream of new ones would take all of the time. */
	obstacle->candidates[obstacle->latest] = (Candidate){ testcase, cheapest->seconds / CHEAPEST_WEIGHT };
}

static void on_measure(void *self, G_GNUC_UNUSED Fuzzer *fuzzer, Testcase *testcase, Path path)
{
	Obstacles *obstacles = self;
	unsigned overtaken = obstacle_search_add(obstacles->search, testcase, path);

	if (overtaken)
		restart_obstacles(obstacles, overtaken);
	for (size_t i = 0; i < path.count; i++) {
		uint32_t number = obstacles->numbers[path.nodes[i]];
		Obstacle *obstacle = number ? obstacle_at(obstacles, number - 1) : NULL;

		if (obstacle && obstacle->weight > 0 &&
		    obstacle_search_may_serve(obstacles->search, obstacle->tracked, testcase))
			add_candidate(obstacle, testcase);
	}
}

/* The runs that have evaluated a branch, as far as the fuzzing binary counts its ways out. */
static uint64_t hits_of(const Fuzzer *fuzzer, NodeId branch)
{
	uint64_t hits = 0;

	SPAN_FOR_EACH(i, fuzzer->graph->nodes[branch].successors) {
		uint32_t counter = fuzzer_counter_of(fuzzer, fuzzer->graph->links[i]);

		hits = MAX(hits, counter ? fuzzer->runner->counter_hits[counter - 1] : 0);
	}
	return hits;
}

static void add_obstacle(Obstacles *obstacles, const FoundObstacle *found)
{
	NodeId block = node_block(obstacles->fuzzer->graph, found->branch);

	if (!obstacles->numbers[block])
		obstacles->numbers[block] =
			g_array_append_vals(obstacles->obstacles, &(Obstacle){ .branch = found->branch }, 1)->len;

	Obstacle *obstacle = obstacle_at(obstacles, obstacles->numbers[block] - 1);
	bool is_first_way = obstacle->weight == 0;
	if (!obstacle->candidates[0].testcase || (is_first_way && obstacle->tracked != found->tracked)) {
		*obstacle = (Obstacle){ .branch = found->branch,
					.tracked = found->tracked,
					.earlier_hits = hits_of(obstacles->fuzzer, found->branch) };
		add_candidate(obstacle, found->cheapest);
	}
	obstacle->way = is_first_way ? found->way : obstacle->way;
	obstacle->weight += found->weight;
}

static void search(Obstacles *obstacles, Fuzzer *fuzzer)
{
	g_autofree bool *functions = g_new0(bool, fuzzer->graph->function_count);
	g_autoptr(GArray) found = obstacle_search_run(obstacles->search, functions);

	ARRAY_FOR_EACH(Obstacle, obstacle, obstacles->obstacles)
		obstacle->weight = 0;
	for (unsigned i = 0; i < found->len; i++) {
		const FoundObstacle *each = &g_array_index(found, FoundObstacle, i);

		add_obstacle(obstacles, each);
		functions[fuzzer->graph->nodes[each->branch].function] |= i < FOREMOST_OBSTACLES;
	}
	for (unsigned i = 0; i < obstacles->obstacles->len; i++)
		fair_queue_put(obstacles->queue, i);
	fuzzer_set_frontier(fuzzer, functions);
}

/* False if there are none: the targets have been reached then, and there is no reason to look elsewhere. */
static bool are_all_worn_out(const Obstacles *obstacles)
{
	const Fuzzer *fuzzer = obstacles->fuzzer;
	double enough = MAX(FEWEST_TRIES, TRIES_SHARE * (double)fuzzer->runner->counts.runs);
	bool has_any = false;

	ARRAY_FOR_EACH(Obstacle, obstacle, obstacles->obstacles) {
		if (obstacle->weight > 0 &&
		    (obstacle->has_work ||
		     (double)MAX(hits_of(fuzzer, obstacle->branch) - obstacle->earlier_hits, obstacle->runs) < enough))
			return false;
		has_any |= obstacle->weight > 0;
	}
	return has_any;
}

static void review(Obstacles *obstacles, Fuzzer *fuzzer)
{
	double start = clock_now();

	if (obstacles->is_stale || obstacle_search_is_stale(obstacles->search))
		search(obstacles, fuzzer);

	bool is_exploring = fuzzer->config->techniques.dynamic_switching && are_all_worn_out(obstacles);
	if (is_exploring != fuzzer->direction.is_exploring) {
		fuzzer->direction.is_exploring = is_exploring;
		fuzzer_refresh(fuzzer);
	}
	obstacles->is_stale = false;
	throttle_note(&obstacles->searching, start, 0,
		      fuzzer->direction.targets->len > TRACKER_TARGETS ? CROWDED_SEARCHING_SHARE : SEARCHING_SHARE);
}

static Candidate *choose_candidate(const Corpus *corpus, Obstacle *obstacle)
{
	Candidate *best = obstacle->candidates;
	double most = CHEAPEST_WEIGHT / (best->seconds + ROUND_TIME);

	for (Candidate *other = best + 1; other < obstacle->candidates + CANDIDATES && other->testcase; other++) {
		double slowness = corpus_slowness(corpus, other->testcase) /
				  corpus_slowness(corpus, obstacle->candidates->testcase);
		double due = 1 / MAX(slowness, 1) / (other->seconds + ROUND_TIME);

		if (due > most) {
			best = other;
			most = due;
		}
	}
	return best;
}

static Pick pick(void *self, Fuzzer *fuzzer)
{
	Obstacles *obstacles = self;

	if (throttle_is_due(&obstacles->searching))
		review(obstacles, fuzzer);

	uint32_t index = fair_queue_next(obstacles->queue);
	if (index == FAIR_QUEUE_EMPTY)
		return (Pick){ NULL, GRAPH_NONE, GRAPH_NONE };
	obstacles->picked = obstacle_at(obstacles, index);
	obstacles->picked_candidate = choose_candidate(fuzzer->corpus, obstacles->picked);
	return (Pick){ obstacles->picked_candidate->testcase, obstacles->picked->branch, obstacles->picked->way };
}

static void charge(void *self, double seconds, uint64_t runs)
{
	Obstacles *obstacles = self;

	obstacles->picked->seconds += seconds;
	obstacles->picked->runs += runs;
	obstacles->picked->has_work =
		fuzzer_attempt(obstacles->fuzzer, obstacles->picked_candidate->testcase, obstacles->picked->branch)
			->has_work;
	obstacles->picked_candidate->seconds += seconds;
}

const SchedulerOps scheduler_obstacles = {
	.common = { .size = sizeof(Obstacles),
		    .init = init,
		    .clear = clear,
		    .on_measure = on_measure,
		    .refresh = refresh },
	.exploiting_share = 0.4,
	.exploring_share = 0.15,
	.pick = pick,
	.charge = charge,
};
