/* An input in the corpus, with what is known of it and what has been spent on it. */
#pragma once

#include "channel.h"
#include "fuzzer/exec/progress.h"

/* A test case's work on one obstacle. The attempt at GRAPH_NONE is for the targets' sites, and for all other work. */
typedef struct {
	NodeId obstacle;
	bool has_work; /* for a stage that is not random, when it was last picked */
	/* Its byte mask, as arrays of Extent, or NULL. Free bytes can change while the input still gets there. */
	GArray *free_bytes, *hot_bytes; /* hot bytes change an operand there */
	unsigned single_hot_bytes;	/* the first so many are one byte each; the others have yet to be split */
	_Alignas(max_align_t) uint8_t stage_states[];
} Attempt;

/* How far a test case gets toward one tracked target. See Progress. */
typedef struct {
	float closeness;
	uint8_t state, steps;
} Reach;

typedef struct PackedInput PackedInput;

typedef struct Testcase {
	const struct Testcase *parent; /* NULL unless this job made it, in this run */
	unsigned index;		       /* in the corpus */
	unsigned id;		       /* in the queue folder, or if it crashes among the crashes */

	unsigned rounds;
	uint64_t last_round;		 /* the number of the last one that picked it, or of the one that found it */
	double seconds;			 /* that the schedulers have charged it */
	double random_seconds;		 /* of the rounds in which a random stage ran, */
	uint64_t random_runs;		 /* and their runs */
	double cost;			 /* the work of one run of the tracing binary; see executor_work() */
	unsigned favoured_for, near_for; /* the nodes that it is the cheapest way to, and those of them near a target */
	unsigned maxima_held, growth_held; /* the maxima that it holds, and those of them that reward growth */
	double distance;		   /* see distance_of_path() */

	/* While it is dormant this may be NULL. A favoured test case and the round's own are never dormant. */
	GBytes *input;
	PackedInput *packed; /* in place of `input` */
	GBytes *path;	     /* its key in the corpus's store */
	double tracing_time; /* processor seconds of one run of the tracing binary */
	unsigned tier;
	bool is_text, reaches_goal, is_dormant;
	bool is_seed;	  /* no fuzzer made it, so it is likely to be whole */
	bool has_streams; /* it or an ancestor is known to hold a deflate stream */
	GArray *lengths;  /* each Length that it is known to have, or NULL */
	bool crashes;	  /* on its way to a target; it is kept so that a mutant may get past that */
	bool is_estimate; /* `reach` comes from the path alone */
	Reach reach[TRACKER_TARGETS];
	GHashTable *attempts; /* by obstacle; NULL until it is first picked, and while it is dormant */
} Testcase;

/* These two also serve for a dormant test case. The caller frees the input. */
size_t testcase_length(const Testcase *testcase);
GBytes *testcase_input(const Testcase *testcase);

/* Seconds for a run of one of its mutants. Before any has run, a guess: most end sooner, and none is traced. */
static inline double testcase_run_time(const Testcase *testcase)
{
	return (testcase->random_seconds + testcase->cost / 2 + 1e-6) / (double)(testcase->random_runs + 2);
}

/* Whether it is the best test case for some code or some maximum. */
static inline bool testcase_is_favoured(const Testcase *testcase)
{
	return testcase->favoured_for || testcase->maxima_held;
}

static inline bool testcase_is_near(const Testcase *testcase)
{
	return testcase->near_for || testcase->maxima_held;
}
