/*
 * The way to the fuzzing binary. Stages submit inputs and never wait for verdicts: what a run finds is set aside for
 * the campaign. If the executor fails, the runner keeps the error and runs nothing more.
 */
#pragma once

#include "fuzzer/exec/executor.h"
#include "technique.h"

typedef struct {
	GBytes *input;
	RunOutcome outcome; /* RUN_KILLED stands for a hang */
	unsigned tier;
	bool reaches_goal;
	bool is_news;	    /* if it crashed: no earlier crash has shown all that it did */
	GArray *raised;	    /* as in Execution */
	GString *output;    /* if it crashed */
	GBytes *transcript; /* if a service crashed: its requests up to this one */
} Find;

void find_free(Find *find);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Find, find_free)

typedef struct {
	uint64_t runs, lost_runs, unrewindable_runs, crashes, timeouts;
	uint64_t kept; /* inputs that were set aside for the corpus */
} RunCounts;

#define RUNNER_SAMPLES 32

/* Returns whether a run that showed news is to be set aside. */
typedef bool RunJudge(void *context, Execution *execution);

typedef struct {
	Executor *executor;
	RunJudge *judge;
	void *judge_context;
	RunOptions options; /* a batch is cut short at its deadline, after one run at least */
	RunCounts counts;
	GBytes *samples[RUNNER_SAMPLES]; /* recent inputs that ran as most do; NULL at first */
	GQueue finds;
	GError *error;
	uint32_t counter_count, site_count;
	uint32_t goal_count, tiered_goal_count; /* the second is 0 unless goals have a tier of their own */
	uint64_t *site_hits;			/* runs, for each site's counter */
	uint64_t *counter_hits;			/* runs, for each counter, as estimated from the samples */
	uint64_t runs_at_sample;

	/* See runner_set_number(). */
	size_t number, first_dropped, numbers[CHANNEL_MAX_INPUTS];
	unsigned submitted;
} Runner;

/* Takes the executor. It will have at most `max_counters`. */
Runner *runner_new(Executor *executor, uint32_t max_counters, RunJudge *judge, void *context);
void runner_free(Runner *runner);

/* Starts the fuzzing binary, or starts it anew. The sites and the order of the counters must stay the same. */
bool runner_start(Runner *runner, const Instrumentation *instrumentation, GError **error);

/* A copy of `input` to change and then submit. It has room for at least `capacity` bytes. */
Draft runner_draft(Runner *runner, Input input, size_t capacity);
void runner_submit(Runner *runner, const Draft *draft);

/* Runs what was submitted. */
void runner_flush(Runner *runner);

/*
 * Numbers the inputs that are submitted from now on. `first_dropped` gets the lowest that a deadline kept from
 * running.
 */
static inline void runner_set_number(Runner *runner, size_t number)
{
	runner->number = number;
}

/* Runs one input at once, whatever the deadline. Its feedback is then in runner_maps(). */
RunOutcome runner_try(Runner *runner, Input input);
const FeedbackMaps *runner_maps(const Runner *runner);

/* The same, and sets the input aside even if it shows nothing new, as for a seed. */
RunOutcome runner_keep(Runner *runner, Input input);

/* Sets an input aside as one that hangs. */
void runner_keep_hang(Runner *runner, Input input);

/* Sets an input aside as one that has crashed in another executor, and takes its output. */
void runner_keep_crash(Runner *runner, Input input, GString *output);

/* How many counters the last run hit. */
unsigned runner_breadth(const Runner *runner);

/* Whether the last run got to a goal. */
bool runner_reached_goal(const Runner *runner);

/* Brings `site_hits` up to date. */
void runner_count_sites(Runner *runner);
