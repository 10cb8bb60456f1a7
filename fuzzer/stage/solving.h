/* What the stages that use the numeric solver share: a pass through a list of goals, which goes on over many rounds. */
#pragma once

#include "fuzzer/core/fuzzer.h"
#include "fuzzer/solve/numeric.h"

/* A stage's state for one test case. It starts as zeros. */
typedef struct {
	GBytes *input;	     /* that is being worked on; NULL before the first pass */
	GArray *goals;	     /* Goal: those that are left, the next one first. NULL if they have to be listed */
	GArray *tried;	     /* Comparison: in this pass */
	GByteArray *memo;    /* of the next goal */
	unsigned effort;     /* the passes so far */
	uint64_t seed, runs; /* of this pass */
	bool has_hope;	     /* a goal of this pass has failed that more effort may solve */
	uint64_t resumes_at; /* the test case's random runs */
} SolvingPass;

/* An input whose goals a stage is to list. */
typedef struct {
	const Round *round;
	Input input;
	const Recording *recording;
	unsigned effort;
	GArray *goals; /* Goal, to append to */
} GoalList;

typedef struct {
	void (*list)(void *self, Fuzzer *fuzzer, const GoalList *listing);
	/* Takes a solution. Returns whether the pass is to go on from it, with its goals listed anew. */
	bool (*take)(void *self, Fuzzer *fuzzer, const Goal *goal, Input solution);
	bool mends, spreads; /* see SolveRequest */
} SolvingOps;

/* Adds goals for the likeliest of these Comparisons. `proviso` keeps their solutions from undoing earlier work. */
void solving_add_goals(const GoalList *listing, const GArray *checks, unsigned most, Proviso proviso);

bool solving_is_due(const SolvingPass *pass, const Round *round);
void solving_continue(SolvingPass *pass, const SolvingOps *ops, void *self, Fuzzer *fuzzer, const Round *round);

/*
 * For a stage that has inputs of its own, and gives each one pass of the least effort. It sets the pass's `input`.
 * Returns whether the pass is over, and has then left it as zeros.
 */
bool solving_continue_once(SolvingPass *pass, const SolvingOps *ops, void *self, Fuzzer *fuzzer, const Round *round);

void solving_clear(void *pass);

/* Sets a timeout that suits the slowest test case. The round's own is for the one that was picked. */
void solving_allow_any_testcase(Fuzzer *fuzzer);

/* A request that stops when the round is over. The caller adds what it needs beyond that. */
SolveRequest solving_request(Fuzzer *fuzzer, Input input, Goal goal, GByteArray *memo);

/* Tells the evaluations of comparisons apart, for a set of those that have been solved. */
gpointer solving_key(const Comparison *comparison);

/* Runs a solution on the fuzzing binary with the longest timeout, since it may need a large object. */
RunOutcome solving_run(Fuzzer *fuzzer, Input solution, bool keeps);
