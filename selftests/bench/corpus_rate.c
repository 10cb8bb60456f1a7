/*
 * Usage: corpus_rate CONFIG SECONDS SETTING...
 * Starts a campaign, and then runs its seeds in turn, each to its end. Prints the runs a second.
 */
#include "fuzzer/campaign/parts.h"
#include "fuzzer/cli/command.h"
#include "fuzzer/exec/input_files.h"

#include <stdio.h>

static double measure(Runner *runner, const GPtrArray *inputs, double seconds)
{
	uint64_t before = runner->counts.runs;
	double start = clock_now();

	runner->options.ends_lost_runs = false;
	while (clock_now() < start + seconds) {
		/* A small corpus would make smaller batches than a stage does. */
		for (unsigned i = 0; i < MAX(CHANNEL_MAX_INPUTS / inputs->len, 1) * inputs->len; i++) {
			Draft draft = runner_draft(runner, input_of(inputs->pdata[i % inputs->len]), 0);

			runner_submit(runner, &draft);
		}
		runner_flush(runner);
	}
	return (double)(runner->counts.runs - before) / (clock_now() - start);
}

static bool run(char **argv, GError **error)
{
	g_autoptr(Plan) plan = plan_to_run(&(Arguments){ .operands = argv + 1, .settings = argv + 3 }, error);
	g_autoptr(Job) job = plan ? job_start(plan, error) : NULL;
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

	if (!job || !seeds_list(paths, plan->config->campaign.seeds[0], error))
		return false;
	for (unsigned i = 0; i < paths->len; i++)
		g_ptr_array_add(inputs, seed_read(paths->pdata[i], NULL));

	g_auto(Campaign) campaign = { .plan = plan,
				      .config = plan->config,
				      .job = job,
				      .started = clock_now(),
				      .deadline = plan->config->campaign.time };
	if (!campaign_set_up(&campaign, error) || !campaign_do_tasks(&campaign, TASK_SYNC, error))
		return false;
	fuzzer_set_timeout(campaign.fuzzer, campaign.fuzzer->long_timeout);
	printf("%f\n", measure(campaign.fuzzer->runner, inputs, g_ascii_strtod(argv[2], NULL)));
	return !campaign.fuzzer->runner->error || fail(error, "%s", campaign.fuzzer->runner->error->message);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	if (argc > 3 && run(argv, &error))
		return STATUS_OK;
	note("error: %s", error ? error->message : "give a config, seconds and at least one setting");
	return STATUS_ERROR;
}
