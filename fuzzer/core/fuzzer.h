/* The engine: a corpus, the two binaries that run inputs, and the techniques that work on them. */
#pragma once

#include "corpus.h"
#include "direction.h"
#include "fuzzer/exec/tracer.h"
#include "fuzzer/mutator/tokens.h"
#include "maxima.h"
#include "runner.h"
#include "stage_budget.h"
#include "statistics.h"

/* Seconds that a round of a random stage is meant to take: long enough to fill batches, short enough to follow news. */
#define ROUND_TIME 0.008

/* How the time has been shared so far. Only round.c changes it. */
typedef struct {
	double passes[SCHEDULER_COUNT];	      /* each scheduler's seconds, divided by its share */
	double pass;			      /* that of the last scheduler that was used */
	StageBudget budgets[SCHEDULER_COUNT]; /* a stage may pay on one scheduler's picks, and not on another's */
	uint64_t rounds, idle_rounds;
	double picking_seconds;
	double lull;		      /* seconds since the last find, until that has once been too long */
	uint64_t first_run, last_run; /* the round's budget, in runs of both binaries since the start */
} Schedule;

struct Fuzzer {
	const Config *config;
	const Graph *graph;
	Direction direction;
	Runner *runner;
	Tracer *tracer;
	Corpus *corpus;
	Maxima *maxima;
	Tokens *tokens;
	Rng rng;
	InstrumentationPlan instrumentation;
	FeedbackMaps *seen_when_killed, *seen_when_crashed;
	uint32_t edge_count; /* counters that have been hit */

	double started;			    /* by clock_now() */
	double usual_timeout, long_timeout; /* seconds: what any run gets at least, and at most */
	size_t max_length;		    /* in bytes: the hard limit, */
	size_t usual_length;		    /* and what inputs may grow to for now */

	TechniqueTable table;
	void *selves[TECHNIQUE_COUNT];
	TechniqueCounts counts[TECHNIQUE_COUNT];
	size_t state_offsets[STAGE_COUNT + 1]; /* in an Attempt */
	Schedule schedule;
};

/* Takes the executor and the tracer. The caller starts both, and then sets the direction. */
Fuzzer *fuzzer_new(const Plan *plan, const TechniqueTable *table, Executor *executor, Tracer *tracer);
void fuzzer_free(Fuzzer *fuzzer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fuzzer, fuzzer_free)

/*
 * Aims at the targets that are marked in `is_active`. `tracking` is what the tracer now has, or NULL if that is as
 * before.
 */
void fuzzer_set_direction(Fuzzer *fuzzer, const bool *is_active, const Tracking *tracking);

/* For a scheduler that knows where the campaign is stuck. `functions` has an element for each. */
void fuzzer_set_frontier(Fuzzer *fuzzer, const bool *functions);

/* Tells the techniques that something in the direction has changed. */
void fuzzer_refresh(Fuzzer *fuzzer);

/* Processor seconds for each run of the fuzzing binary. The tracing binary gets more. */
void fuzzer_set_timeout(Fuzzer *fuzzer, double timeout);

/* Lets runs that are killed count as new again. */
void fuzzer_forget_timeouts(Fuzzer *fuzzer);

/* As in Testcase. */
typedef struct {
	const Testcase *parent;
	bool is_seed;
} Descent;

/* Adds a find to the corpus, given its trace. Returns whether it runs new code near a target. */
bool fuzzer_admit(Fuzzer *fuzzer, const Find *find, const Trace *trace, unsigned id, Descent descent);

/* Returns 1 + the index of the counter that the fuzzing binary has for a node, or 0. */
static inline uint32_t fuzzer_counter_of(const Fuzzer *fuzzer, NodeId node)
{
	const uint32_t counter = fuzzer->direction.layout->counters[node];

	return counter <= fuzzer->runner->counter_count ? counter : 0;
}

/* Whether a run got further toward a tracked target than any test case, or ran code near one that none has. */
bool fuzzer_is_ahead(const Fuzzer *fuzzer, const Trace *trace);

/* Measures a test case whose reach is an estimate. */
void fuzzer_measure(Fuzzer *fuzzer, Testcase *testcase);

/* round.c */

void schedule_init(Fuzzer *fuzzer);

/*
 * One fuzzing round: a scheduler picks a test case, and a stage works on it for a number of runs. What is found is left
 * with the runner. Returns the test case, or NULL if no scheduler has one.
 */
Testcase *fuzzer_round(Fuzzer *fuzzer);

/* Whether no stage has had work for so long that none will. That happens only with techniques switched off. */
bool fuzzer_is_exhausted(const Fuzzer *fuzzer);

/* For the stages. */

/* Whether the round may make another run. */
bool fuzzer_has_budget(const Fuzzer *fuzzer);

/* Submits mutant `number` of a series, or nothing if there is no such mutant. */
typedef void MutantMaker(void *context, size_t number);

/*
 * Runs the mutants from `first` up to `end`, while the budget lasts. Returns the number of the first that has
 * not run.
 */
size_t fuzzer_run_series(Fuzzer *fuzzer, size_t first, size_t end, MutantMaker *make, void *context);

/* attempts.c */

/* Lays out the stages' states. */
void attempts_init(Fuzzer *fuzzer);

/* The test case's attempt at an obstacle, which is new if there was none. */
Attempt *fuzzer_attempt(const Fuzzer *fuzzer, Testcase *testcase, NodeId obstacle);

/* What a stage keeps for the round's test case. */
void *fuzzer_stage_state(const Fuzzer *fuzzer, const Round *round, unsigned stage);

/* Makes every stage start anew on the test case. Its attempts stay where they are. */
void fuzzer_reset_attempts(const Fuzzer *fuzzer, Testcase *testcase);

/* Frees the test case's attempts, so no stage may keep a pointer into one. What is known of its lengths stays. */
void fuzzer_drop_attempts(const Fuzzer *fuzzer, Testcase *testcase);

/* Has the stages mend a mutant of the round's test case. That may run the tracing binary. */
void fuzzer_repair(Fuzzer *fuzzer, const Round *round, Draft *draft);

/* The same, for a stage that has itself done the work of the stages up to `last`. */
void fuzzer_repair_after(Fuzzer *fuzzer, const Round *round, TechniqueId last, Draft *draft);

/* dormancy.c */

/* For a test case that is worked on in this round. */
void dormancy_wake(const Fuzzer *fuzzer, Testcase *testcase);

/* Lets a few more of the neglected test cases go dormant. */
void dormancy_sweep(Fuzzer *fuzzer);
