/*
 * Gives more time to the inputs that were killed on a new path, since they may only be slow. Each gets a longer timeout
 * in every try, until it finishes or has had the longest. It is then saved as a hang.
 */
#include "fuzzer/core/fuzzer.h"
#include "fuzzer/exec/clock.h"

/* Inputs that wait for a try. Beyond this the least promising are forgotten. */
#define MAX_WAITING 64

/* Why a run that was killed may be worth more time. */
typedef enum {
	PROMISE_HANG,	   /* it got to the site of a report that may be of a hang */
	PROMISE_GROWTH,	   /* it raised a maximum that rewards growth */
	PROMISE_NEW_EDGE,  /* it was the first to take some edge */
	PROMISE_NEW_COUNT, /* it only took one more often */
	PROMISE_COUNT,
} Promise;

/* The share of the campaign's time for all tries of each kind. */
static const double shares[PROMISE_COUNT] = { 0.5, 0.3, 0.1, 0.02 };

/* The factor by which each try lengthens the timeout. */
#define TIMEOUT_GROWTH 10

typedef struct {
	GBytes *input;
	Promise promise;
	double timeout; /* of its next try */
} SlowRun;

typedef struct {
	GQueue waiting; /* SlowRun; the next comes first */
	double seconds[PROMISE_COUNT];
	bool *is_taken; /* for each counter, whether a run that was killed has hit it */
	bool is_trying;
} SlowRuns;

static void slow_run_free(gpointer data)
{
	SlowRun *slow = data;

	g_bytes_unref(slow->input);
	g_free(slow);
}

static void init(void *self, Fuzzer *fuzzer)
{
	((SlowRuns *)self)->is_taken = g_new0(bool, fuzzer->direction.layout->counted->len);
}

static void clear(void *self)
{
	SlowRuns *runs = self;

	g_queue_clear_full(&runs->waiting, slow_run_free);
	g_free(runs->is_taken);
}

/*
 * The campaign's time by which a try can be afforded, if it takes half of its timeout. One hang is all that a report
 * needs, so there a long try does not wait for the short ones of other inputs.
 */
static double affordable_at(const SlowRuns *runs, const SlowRun *slow)
{
	double expected = slow->promise == PROMISE_HANG ? 0 : slow->timeout / 2;

	return (runs->seconds[slow->promise] + expected) / shares[slow->promise];
}

/* The sort is stable, so of two that are as promising the newer comes first. */
static gint compare_turns(gconstpointer a, gconstpointer b, gpointer runs)
{
	return (affordable_at(runs, a) > affordable_at(runs, b)) - (affordable_at(runs, a) < affordable_at(runs, b));
}

static void add_waiting(SlowRuns *runs, const Fuzzer *fuzzer, Input input, Promise promise)
{
	SlowRun *slow = g_new(SlowRun, 1);
	double timeout = MIN(fuzzer->runner->options.timeout * TIMEOUT_GROWTH, fuzzer->long_timeout);

	*slow = (SlowRun){ g_bytes_new(input.bytes, input.length), promise, timeout };
	g_queue_insert_sorted(&runs->waiting, slow, compare_turns, runs);
	if (runs->waiting.length > MAX_WAITING)
		slow_run_free(g_queue_pop_tail(&runs->waiting));
}

static bool takes_new_edge(SlowRuns *runs, const Runner *runner, const FeedbackMaps *run)
{
	const FeedbackMaps *finished = &executor_channel(runner->executor)->seen[TIER_ALL];
	bool is_new = false;

	FOR_EACH_HIT(i, run, runner->counter_count) {
		is_new |= !runs->is_taken[i] && !finished->counters[i];
		runs->is_taken[i] = true;
	}
	return is_new;
}

static void on_timeout(void *self, Fuzzer *fuzzer, const Execution *execution)
{
	SlowRuns *runs = self;
	Promise promise = takes_new_edge(runs, fuzzer->runner, execution->maps) ? PROMISE_NEW_EDGE : PROMISE_NEW_COUNT;

	if (maxima_is_growing(fuzzer->maxima, execution->maps))
		promise = PROMISE_GROWTH;
	if (execution->tier == TIER_GOAL && direction_wants_hang(&fuzzer->direction))
		promise = PROMISE_HANG;
	if (!runs->is_trying)
		add_waiting(runs, fuzzer, execution->input, promise);
}

static bool wants(const void *self, const Fuzzer *fuzzer, G_GNUC_UNUSED const Round *round,
		  G_GNUC_UNUSED const void *state)
{
	const SlowRuns *runs = self;

	return runs->waiting.head && clock_now() - fuzzer->started >= affordable_at(runs, runs->waiting.head->data);
}

/* The timeout stays as it is for the rest of the round, in which the input is traced if it finished. */
static void run(void *self, Fuzzer *fuzzer, G_GNUC_UNUSED const Round *round, G_GNUC_UNUSED void *state)
{
	SlowRuns *runs = self;
	SlowRun *slow = g_queue_pop_head(&runs->waiting);
	Input input = input_of(slow->input);
	double start = clock_now();

	fuzzer_set_timeout(fuzzer, slow->timeout);
	runs->is_trying = true;

	bool was_killed = runner_try(fuzzer->runner, input) == RUN_KILLED;
	runs->is_trying = false;
	runs->seconds[slow->promise] += clock_now() - start;
	g_queue_sort(&runs->waiting, compare_turns, runs);
	if (was_killed && slow->timeout >= fuzzer->long_timeout)
		runner_keep_hang(fuzzer->runner, input);
	else if (was_killed)
		add_waiting(runs, fuzzer, input, slow->promise);
	slow_run_free(slow);
}

const StageOps stage_slow_runs = {
	.common = { .size = sizeof(SlowRuns), .init = init, .clear = clear },
	.ignores_testcase = true,
	.wants = wants,
	.run = run,
	.on_timeout = on_timeout,
};
