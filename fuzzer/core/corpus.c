#include "corpus.h"

#include "arrays.h"

#include <math.h>

/* Bytes added to each length, so that among short inputs speed decides. */
#define LENGTH_BIAS 32

/* The factors by which a round moves the estimate of the lower quartile. It rests where three in four raise it. */
#define QUARTILE_RISE 1.05
#define QUARTILE_FALL (QUARTILE_RISE * QUARTILE_RISE * QUARTILE_RISE)

static void testcase_free(gpointer data)
{
	Testcase *testcase = data;

	g_bytes_unref(testcase->input);
	g_free(testcase->packed);
	g_bytes_unref(testcase->path);
	g_clear_pointer(&testcase->lengths, g_array_unref);
	g_free(testcase);
}

Corpus *corpus_new(const Graph *graph)
{
	Corpus *corpus = g_new0(Corpus, 1);

	corpus->graph = graph;
	corpus->paths = path_store_new(graph->node_count);
	corpus->testcases = g_ptr_array_new_with_free_func(testcase_free);
	for (unsigned tier = 0; tier < TIER_COUNT; tier++)
		corpus->favoured[tier] = g_new0(Testcase *, graph->node_count);
	return corpus;
}

void corpus_free(Corpus *corpus)
{
	g_ptr_array_unref(corpus->testcases);
	path_store_free(corpus->paths);
	for (unsigned tier = 0; tier < TIER_COUNT; tier++)
		g_free(corpus->favoured[tier]);
	g_free(corpus);
}

Path corpus_path(const Corpus *corpus, const Testcase *testcase)
{
	return path_store_get(corpus->paths, testcase->path);
}

GArray *corpus_new_nodes(const Corpus *corpus, Path path)
{
	GArray *nodes = numbers_new();

	for (size_t i = 0; i < path.count; i++)
		if (!corpus_covers(corpus, path.nodes[i]))
			g_array_append_val(nodes, path.nodes[i]);
	return nodes;
}

const Testcase *corpus_draw(const Corpus *corpus, Rng *rng)
{
	const Testcase *testcase;

	do
		testcase = corpus_get(corpus, rng_below(rng, corpus_size(corpus)));
	while (!testcase->input);
	return testcase;
}

/* One run's cost is noisy, so it counts for less than length. */
double testcase_burden(const Testcase *testcase)
{
	return (double)(testcase_length(testcase) + LENGTH_BIAS) * sqrt(testcase->cost);
}

static bool is_near(const Corpus *corpus, NodeId node)
{
	return corpus->near[corpus->graph->nodes[node].function];
}

static void count_favour(const Corpus *corpus, Testcase *testcase, NodeId node, int change)
{
	testcase->favoured_for += change;
	if (is_near(corpus, node))
		testcase->near_for += change;
}

/* Returns whether the test case is the first at some node near a target. */
static bool compete(Corpus *corpus, Testcase *testcase, Path path, unsigned tier)
{
	const Testcase *compared = NULL;
	double burden = testcase_burden(testcase);
	bool is_better = true, is_first = false;

	for (size_t i = 0; i < path.count; i++) {
		NodeId node = path.nodes[i];
		Testcase *rival = corpus->favoured[tier][node];

		/* Neighbouring nodes mostly favour the same test case. */
		if (rival != compared)
			is_better = !rival || burden < testcase_burden(rival);
		compared = rival;
		if (!is_better)
			continue;
		if (rival)
			count_favour(corpus, rival, node, -1);
		else
			is_first |= is_near(corpus, node);
		count_favour(corpus, testcase, node, 1);
		corpus->favoured[tier][node] = testcase;
	}
	return is_first;
}

bool corpus_add(Corpus *corpus, Testcase *testcase, Path path)
{
	bool is_news = false;

	testcase->index = corpus_size(corpus);
	testcase->path = path_store_put(corpus->paths, path);
	g_ptr_array_add(corpus->testcases, testcase);
	corpus->sound_count += !testcase->crashes;
	corpus->longest = MAX(corpus->longest, g_bytes_get_size(testcase->input));
	corpus->highest_cost = MAX(corpus->highest_cost, testcase->cost);
	for (unsigned tier = 0; tier <= testcase->tier; tier++)
		is_news |= compete(corpus, testcase, path, tier);
	return is_news;
}

void corpus_set_near(Corpus *corpus, const bool *functions)
{
	corpus->near = functions;
	for (unsigned i = 0; i < corpus_size(corpus); i++)
		corpus_get(corpus, i)->favoured_for = corpus_get(corpus, i)->near_for = 0;
	for (unsigned tier = 0; tier < TIER_COUNT; tier++)
		for (NodeId node = 0; node < corpus->graph->node_count; node++)
			if (corpus->favoured[tier][node])
				count_favour(corpus, corpus->favoured[tier][node], node, 1);
}

static Reach reach_of(Progress progress)
{
	return (Reach){ (float)progress.closeness, progress.state, progress.steps };
}

void corpus_estimate_reach(Corpus *corpus, const Tracking *tracking)
{
	memset(corpus->best_closeness, 0, sizeof(corpus->best_closeness));
	for (unsigned i = 0; i < corpus_size(corpus); i++) {
		Testcase *testcase = corpus_get(corpus, i);
		Path path = corpus_path(corpus, testcase);

		testcase->is_estimate = true;
		memset(testcase->reach, 0, sizeof(testcase->reach));
		for (unsigned j = 0; j < tracking->target_count; j++)
			testcase->reach[j] = reach_of(progress_from_path(tracking->targets[j].target, path));
	}
}

void corpus_set_reach(Corpus *corpus, Testcase *testcase, const Progress *progress, unsigned count)
{
	for (unsigned i = 0; i < TRACKER_TARGETS; i++) {
		testcase->reach[i] = i < count ? reach_of(progress[i]) : (Reach){ 0 };
		corpus->best_closeness[i] = MAX(corpus->best_closeness[i], testcase->reach[i].closeness);
	}
}

bool corpus_is_leader(const Corpus *corpus, const Testcase *testcase)
{
	for (unsigned i = 0; i < TRACKER_TARGETS; i++)
		if (testcase->reach[i].closeness > 0 && testcase->reach[i].closeness >= corpus->best_closeness[i])
			return true;
	return false;
}

void corpus_note_speed(Corpus *corpus, const Testcase *testcase)
{
	double time = testcase_run_time(testcase);

	if (!corpus->usual_run_time)
		corpus->usual_run_time = time;
	corpus->usual_run_time *= time > corpus->usual_run_time ? QUARTILE_RISE : 1 / QUARTILE_FALL;
}

double corpus_slowness(const Corpus *corpus, const Testcase *testcase)
{
	return corpus->usual_run_time ? MAX(testcase_run_time(testcase) / corpus->usual_run_time, 1) : 1;
}
