/* Notices a harness whose earlier runs leave a state that cuts later ones short, as a sticky error flag does. */
#include "arrays.h"
#include "parts.h"

/* Test cases that are tried in a loop's old worker and in a new one. A cache may cost them this much of their coverage.
 */
#define STATE_SAMPLES 4
#define STATE_TOLERANCE 0.25
#define FEWEST_LOST 2

/* A younger worker can show little, and auditing it would put off the audit of an older one. */
#define FEWEST_WORKER_RUNS 256

/* The counters that an input hits in the current worker of a loop. */
static GArray *hits_in_loop(Runner *runner, Input input)
{
	GArray *hits = numbers_new();

	if (runner_try(runner, input) == RUN_FINISHED)
		FOR_EACH_HIT(i, runner_maps(runner), runner->counter_count)
			g_array_append_val(hits, i);
	return hits;
}

/* Whether a new worker gets much further with the input than the old one, which took `aged`. */
static bool gets_further_anew(Runner *runner, Input input, const GArray *aged)
{
	unsigned lost = 0, next = 0;

	/* Another mode ends the worker. The first run of the next may set up what the later ones use. */
	runner->options.mode = MODE_FORK;
	runner_try(runner, input);
	runner->options.mode = MODE_LOOP;
	runner_try(runner, input);

	g_autoptr(GArray) fresh = hits_in_loop(runner, input);
	ARRAY_FOR_EACH(uint32_t, hit, fresh) {
		while (next < aged->len && g_array_index(aged, uint32_t, next) < *hit)
			next++;
		if (next < aged->len && g_array_index(aged, uint32_t, next) == *hit)
			continue;
		if (*hit < runner->site_count)
			return true;
		lost++;
	}
	return lost > STATE_TOLERANCE * fresh->len && lost > FEWEST_LOST;
}

static bool loop_has_stuck(Executors *executors)
{
	const Corpus *corpus = executors->fuzzer->corpus;
	Runner *runner = executors->fuzzer->runner;
	g_autoptr(GPtrArray) aged = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	unsigned size = corpus_size(corpus), count = MIN(size, STATE_SAMPLES);

	runner->options.ends_lost_runs = false;
	for (unsigned i = 0; i < count; i++) {
		g_ptr_array_add(inputs, testcase_input(corpus_get(corpus, i * size / count)));
		g_ptr_array_add(aged, hits_in_loop(runner, input_of(inputs->pdata[i])));
	}
	for (unsigned i = 0; i < count; i++) {
		const GArray *hits = aged->pdata[i];
		Input input = input_of(inputs->pdata[i]);

		/* Twice, since the program may differ from itself by the clock or by chance. */
		if (hits->len && gets_further_anew(runner, input, hits) && gets_further_anew(runner, input, hits))
			return true;
	}
	return false;
}

bool task_audit_loop(void *context, G_GNUC_UNUSED GError **error)
{
	Campaign *campaign = context;
	const Runner *runner = campaign->fuzzer->runner;

	if (runner->options.mode != MODE_LOOP || !campaign->executors->may_loop ||
	    executor_channel(runner->executor)->worker_runs < FEWEST_WORKER_RUNS)
		return true;
	fuzzer_set_timeout(campaign->fuzzer, campaign->fuzzer->long_timeout);
	if (loop_has_stuck(campaign->executors)) {
		note("the harness keeps state that cuts later runs short, so each run now starts afresh");
		campaign->executors->may_loop = false;
		campaign_hasten(campaign, TASK_CALIBRATE);
	}
	return true;
}
