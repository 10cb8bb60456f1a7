/*
 * What a stage, a feedback and a scheduler provide. config/techniques.h lists them, and the core knows none by name.
 * In each function `self` is the technique's private state.
 */
#pragma once

#include "fuzzer/config/techniques.h"
#include "fuzzer/mutator/draft.h"
#include "testcase.h"

typedef struct Fuzzer Fuzzer;

/* A test case as it joins the corpus. */
typedef struct {
	Testcase *testcase;
	Path path;
	const GArray *new_nodes; /* NodeId: those of its path that no earlier test case has run */
	Input origin;		 /* its parent's input, which is empty if it has no parent or that is dormant */
} Newcomer;

/* What the three kinds have in common. Any of the functions may be NULL. */
typedef struct {
	size_t size; /* of `self`, which starts as zeros */
	/* A stage or a scheduler that pays only where cheaper ones fail leaves the first seconds to those. */
	bool starts_late;
	void (*init)(void *self, Fuzzer *fuzzer);
	void (*clear)(void *self);
	void (*on_add)(void *self, Fuzzer *fuzzer, const Newcomer *newcomer);
	/* A test case's progress has been measured, as it joins the corpus or for other targets than before. */
	void (*on_measure)(void *self, Fuzzer *fuzzer, Testcase *testcase, Path path);
	/* Something in the fuzzer's Direction has changed, or the fuzzing binary has been started anew. */
	void (*refresh)(void *self, Fuzzer *fuzzer);
} TechniqueOps;

/* A run of the fuzzing binary that may have shown something new. */
typedef struct {
	Input input;
	RunOutcome outcome;
	const FeedbackMaps *maps;
	unsigned tier;
	GArray *raised; /* uint32_t: the maxima that it has raised and that its test case will hold */
} Execution;

/* What the feedbacks want to have alive in the fuzzing binary. */
typedef struct {
	GArray *hooks;	    /* LiveHook */
	uint32_t cost_slot; /* as in Instrumentation */
	bool counts_edges;
	bool separates_goals; /* runs that get to a goal are judged in TIER_GOAL */
} InstrumentationPlan;

/* Decides which runs are worth keeping. */
typedef struct {
	TechniqueOps common;
	/* Reserves some of the maxima, and asks for hooks. The runtime's scan for news stays generic. */
	void (*instrument)(void *self, Fuzzer *fuzzer, InstrumentationPlan *plan);
	/* Remembers what the run showed, and returns whether any of that was new. */
	bool (*is_interesting)(void *self, Fuzzer *fuzzer, Execution *execution);
} FeedbackOps;

/* What a fuzzing round works on. */
typedef struct {
	Testcase *testcase; /* NULL if the scheduler has nothing to offer */
	NodeId obstacle;    /* the branch that it is meant to get past, or GRAPH_NONE */
	NodeId way;	    /* where that branch is meant to go */
} Pick;

/* Decides which test case is fuzzed next. */
typedef struct {
	TechniqueOps common;
	/* Its part of the time, next to that of the other schedulers that have something to offer. */
	double exploiting_share, exploring_share;
	/* Takes the same time however large the corpus is. */
	Pick (*pick)(void *self, Fuzzer *fuzzer);
	/* What the round on its last pick took. May be NULL, since the test case itself is charged anyway. */
	void (*charge)(void *self, double seconds, uint64_t runs);
} SchedulerOps;

typedef struct {
	Testcase *testcase;
	Attempt *attempt; /* at the pick's obstacle */
	unsigned max_runs;
	NodeId way; /* the pick's */
} Round;

/* Makes new inputs from a test case. `state` is what the stage keeps for that test case, and starts as zeros. */
typedef struct {
	TechniqueOps common;
	size_t state_size;
	void (*clear_state)(void *state); /* may be NULL */
	bool has_state_per_obstacle;
	bool is_random;	       /* it never runs out of work, and its runs are typical of the test case's mutants */
	bool traces;	       /* it runs the tracing binary */
	bool ignores_testcase; /* it has inputs of its own, so the pick is not charged for its time */
	/* Its part of the time, before its finds are taken into account. With 0 it runs whenever it wants to. */
	double share;
	bool finds_seldom; /* its few finds are what counts, so a lack of them does not cut its share */

	/* Whether it has work left to do. */
	bool (*wants)(const void *self, const Fuzzer *fuzzer, const Round *round, const void *state);
	/* Works while fuzzer_has_budget(), and leaves in `state` where to go on. A failure stays in the runner. */
	void (*run)(void *self, Fuzzer *fuzzer, const Round *round, void *state);
	/* Mends a mutant that any stage has made of `testcase`, so that the program accepts it. May be NULL. */
	void (*repair)(void *self, Fuzzer *fuzzer, const Testcase *testcase, void *state, Draft *draft);
	/* A run on a new path was killed before the longest timeout. May be NULL. */
	void (*on_timeout)(void *self, Fuzzer *fuzzer, const Execution *execution);
} StageOps;

/* The techniques of a campaign, in the order of config/techniques.h. One that is switched off is NULL. */
typedef struct {
	const StageOps *stages[STAGE_COUNT];
	const FeedbackOps *feedbacks[FEEDBACK_COUNT];
	const SchedulerOps *schedulers[SCHEDULER_COUNT];
} TechniqueTable;

#define DECLARE_STAGE(name) extern const StageOps stage_##name;
#define DECLARE_FEEDBACK(name) extern const FeedbackOps feedback_##name;
#define DECLARE_SCHEDULER(name) extern const SchedulerOps scheduler_##name;

STAGES(DECLARE_STAGE)
FEEDBACKS(DECLARE_FEEDBACK)
SCHEDULERS(DECLARE_SCHEDULER)
