/* The inputs that are kept, and which of them is the cheapest way to each piece of code. */
#pragma once

#include "path_store.h"
#include "rng.h"
#include "testcase.h"

typedef struct {
	const Graph *graph;
	GPtrArray *testcases;
	Testcase **favoured[TIER_COUNT]; /* for each node */
	PathStore *paths;
	const bool *near; /* for each function */
	float best_closeness[TRACKER_TARGETS];
	unsigned sound_count; /* of the test cases, those that do not crash */
	size_t longest;
	double highest_cost;
	double usual_run_time; /* a running estimate of the test cases' lower quartile */
} Corpus;

Corpus *corpus_new(const Graph *graph);
/* The test cases' attempts must have been freed. */
void corpus_free(Corpus *corpus);

static inline Testcase *corpus_get(const Corpus *corpus, unsigned index)
{
	return corpus->testcases->pdata[index];
}

static inline unsigned corpus_size(const Corpus *corpus)
{
	return corpus->testcases->len;
}

static inline bool corpus_covers(const Corpus *corpus, NodeId node)
{
	return corpus->favoured[TIER_ALL][node];
}

/* NodeId: those of a path that no test case has run. */
GArray *corpus_new_nodes(const Corpus *corpus, Path path);

/* Any test case whose input is not compressed. During a round there always is one. */
const Testcase *corpus_draw(const Corpus *corpus, Rng *rng);

/* Valid until the corpus is next used. */
Path corpus_path(const Corpus *corpus, const Testcase *testcase);

/* Takes a test case whose input, tier and cost are set. Returns whether it runs new code near a target. */
bool corpus_add(Corpus *corpus, Testcase *testcase, Path path);

/* Borrows `functions`, and counts each test case's `near_for` anew. */
void corpus_set_near(Corpus *corpus, const bool *functions);

/* Call it when other targets are tracked. A test case's reach is then an estimate, until it is set again. */
void corpus_estimate_reach(Corpus *corpus, const Tracking *tracking);
void corpus_set_reach(Corpus *corpus, Testcase *testcase, const Progress *progress, unsigned count);

/* Whether no test case gets further toward one of the tracked targets. */
bool corpus_is_leader(const Corpus *corpus, const Testcase *testcase);

/* Moves `usual_run_time` toward this test case's. */
void corpus_note_speed(Corpus *corpus, const Testcase *testcase);

/* How many times slower than most the test case's mutants are; at least 1. */
double corpus_slowness(const Corpus *corpus, const Testcase *testcase);

/* What it takes to fuzz a test case, by its length and its time. The lowest is favoured. */
double testcase_burden(const Testcase *testcase);
