/* Gathers the campaign's figures for the screen and the output folder. */
#include "fuzzer/campaign/variation/variation.h"
#include "fuzzer/output/html.h"
#include "fuzzer/output/json_text.h"
#include "parts.h"
#include "terminal.h"

static Status gather(Campaign *campaign)
{
	const Fuzzer *fuzzer = campaign->fuzzer;
	const Executors *executors = campaign->executors;
	const Runner *runner = fuzzer->runner;
	Tally last = campaign->display.last_shown;
	Result *result = campaign->result;
	ProbeCounts fast = executor_probes(runner->executor),
		    tracing = executor_probes(tracer_executor(fuzzer->tracer));

	result->seconds = campaign_time(campaign);
	result->executions = runner->counts.runs;
	result->terminated_early = runner->counts.lost_runs;
	result->executor = executor_name(runner->executor, runner->options.mode);
	result->uprobes = fast.uprobes + tracing.uprobes;
	result->uretprobes = fast.uretprobes + tracing.uretprobes;
	memcpy(result->techniques, fuzzer->counts, sizeof(result->techniques));

	Status status = {
		.result = result,
		.program = campaign->launch->argv[0],
		.budget = campaign->deadline,
		.runs_per_second = (double)(result->executions - last.runs) / (result->seconds - last.time),
		.entries = corpus_size(fuzzer->corpus),
		.edges = fuzzer->edge_count,
		.counters = MAX(runner->counter_count, fuzzer->edge_count),
		.timeouts = runner->counts.timeouts,
		.unrewindable_runs = runner->counts.unrewindable_runs,
		.probe_hits = executors_probe_hits(executors) + runner->counts.lost_runs,
		.probes = executors->fuzzing_tracking->probes->len,
		.dead_ends = executors->fuzzing_tracking->dead_end_count,
		.timeout = fuzzer->usual_timeout,
		.last_find = campaign->last_find,
		.steering_time = campaign->throttles[TASK_SCHEDULE_TARGETS].spent + fuzzer->schedule.picking_seconds,
		.targets = target_schedule_counts(campaign->schedule),
	};
	for (unsigned i = 0; i < corpus_size(fuzzer->corpus); i++) {
		const Testcase *testcase = corpus_get(fuzzer->corpus, i);

		status.favoured += testcase->favoured_for > 0;
		status.unfuzzed += !testcase->rounds;
		status.unfuzzed_favoured += testcase->favoured_for && !testcase->rounds;
	}
	return status;
}

static StepHits step_hits(const Campaign *campaign)
{
	return (StepHits){ campaign->fuzzer->direction.layout, campaign->fuzzer->runner->site_hits };
}

/* The first target that is being aimed at. Reports come first, then findings by their score. */
static size_t foremost_target(const Campaign *campaign)
{
	const bool *is_active = target_schedule_active(campaign->schedule);

	for (size_t i = 0; i < campaign->result->target_count; i++)
		if (is_active[i] && !verdict_is_triggered(campaign->result->targets[i].verdict))
			return i;
	return campaign->display.spotlight.target;
}

static void move_spotlight(Campaign *campaign)
{
	size_t index = foremost_target(campaign);
	/* Explaining may put in estimates, which the real result must not have before the end. */
	TargetResult copy = campaign->result->targets[index];

	result_explain(&(Result){ .graph = campaign->plan->graph,
				  .follows_branches = campaign->result->follows_branches,
				  .targets = &copy,
				  .target_count = 1 },
		       campaign_covers, campaign);
	campaign->display.spotlight = (Spotlight){
		.target = index,
		.branch = copy.blocking_branch,
		.branch_code =
			listing_line(campaign->display.listing, copy.blocking_branch.file, copy.blocking_branch.line),
		.schedule = campaign->schedule,
	};
}

bool task_move_spotlight(void *campaign, G_GNUC_UNUSED GError **error)
{
	if (terminal_is_live())
		move_spotlight(campaign);
	return true;
}

static void show_all_jobs(const Campaign *campaign, Status status)
{
	Result total = *status.result;

	total.executions += campaign->display.others.runs;
	total.terminated_early += campaign->display.others.lost_runs;
	status.runs_per_second += campaign->display.others.runs_per_second;
	status.result = &total;
	status_show(&status);
}

bool task_show(void *context, G_GNUC_UNUSED GError **error)
{
	Campaign *campaign = context;
	Display *display = &campaign->display;
	Status status = gather(campaign);

	if (terminal_is_live()) {
		display->spotlight.hits = step_hits(campaign);
		status.spotlight = &display->spotlight;
	}
	show_all_jobs(campaign, status);
	display->last_shown = (Tally){ campaign->result->seconds, campaign->result->executions };
	return true;
}

bool task_save_details(void *context, GError **error)
{
	Campaign *campaign = context;
	g_autofree char *program = g_path_get_basename(campaign->launch->argv[0]);
	g_autofree char *source = g_canonicalize_filename(campaign->config->program.source, NULL);
	json_t *details = json_pack("{so so so}", "program", json_text(program), "source", json_text(source), "targets",
				    ladders_to_json(campaign->result, step_hits(campaign)));
	g_autofree char *text = json_dumps(details, JSON_COMPACT);

	json_decref(details);
	return folder_job_write(campaign->folder, DETAILS_FILE, input_of_text(text), error);
}

static bool save(Campaign *campaign, const Status *status, bool is_last, GError **error)
{
	g_autofree char *history = history_take(campaign->display.history);

	return folder_job_append(campaign->folder, HISTORY_FILE, history, error) &&
	       folder_write_result(campaign->folder, campaign->result, is_last, error) &&
	       campaign_save_state(campaign, error) && status_save(status, campaign->folder, error);
}

static void add_to_history(Campaign *campaign, const Status *status)
{
	history_add_schedule(campaign->display.history, campaign->result, campaign->schedule,
			     campaign->result->seconds);
	history_add_sample(campaign->display.history, status);
}

bool task_sample_history(void *context, G_GNUC_UNUSED GError **error)
{
	Campaign *campaign = context;

	if (history_wants_sample(campaign->display.history, campaign_time(campaign))) {
		Status status = gather(campaign);

		add_to_history(campaign, &status);
	}
	return true;
}

/* Inputs are saved as they are found, and not here. */
bool task_save(void *campaign, GError **error)
{
	campaign_count_hits(campaign);

	Status status = gather(campaign);
	return save(campaign, &status, false, error);
}

bool campaign_record_end(Campaign *campaign, GError **error)
{
	status_clear();
	if (!variations_adopt_all(campaign, error))
		return false;
	campaign_count_hits(campaign);

	Status status = gather(campaign);
	add_to_history(campaign, &status);
	result_explain(campaign->result, campaign_covers, campaign);
	campaign_explain(campaign, NULL);
	variations_explain(campaign);
	campaign_give_reasons(campaign);
	return task_save_details(campaign, error) && save(campaign, &status, true, error);
}
