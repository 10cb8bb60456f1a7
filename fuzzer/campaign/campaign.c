/* A campaign's loop: the periodic tasks that are due, a fuzzing round, and what that has found. */
#include "fuzzer/campaign/variation/variation.h"
#include "fuzzer/output/restore.h"
#include "parts.h"

#include <math.h>

/* Seconds to the next calibration: this multiple of the time so far, within these limits. */
#define CALIBRATION_GROWTH 3
#define SHORTEST_CALIBRATION_GAP 2.0
#define LONGEST_CALIBRATION_GAP 60.0

static double calibration_gap(const void *campaign)
{
	return CLAMP(CALIBRATION_GROWTH * campaign_time(campaign), SHORTEST_CALIBRATION_GAP, LONGEST_CALIBRATION_GAP);
}

static double showing_gap(G_GNUC_UNUSED const void *campaign)
{
	return status_interval();
}

/*
 * Each has the seconds between two runs of it, and the most of the time that it may take. The share is what counts with
 * thousands of targets, and on a shared disk.
 */
static const PeriodicTask tasks[TASK_COUNT] = {
	[TASK_SCHEDULE_TARGETS] = { task_schedule_targets, 0, 0.02, NULL },
	[TASK_CHECK_STALL] = { task_check_stall, 0.1, 1, NULL },
	[TASK_CALIBRATE] = { task_calibrate, 0, 1, calibration_gap },
	[TASK_AUDIT_PROBES] = { task_audit_probes, 0.5, 1, NULL },
	[TASK_SYNC] = { task_sync, 0.5, 0.1, NULL },
	[TASK_AUDIT_LOOP] = { task_audit_loop, 0.5, 0.01, NULL },
	[TASK_READ_INBOX] = { task_read_inbox, 0.25, 0.5, NULL },
	[TASK_RETRY] = { task_retry, 0.05, 0.15, NULL },
	[TASK_SCREEN_OPTIONS] = { task_screen_options, 0.25, 0.2, NULL },
	[TASK_VARY] = { task_vary, 0.05, 0.45, NULL },
	[TASK_MOVE_SPOTLIGHT] = { task_move_spotlight, 0.25, 0.002, NULL },
	[TASK_SAMPLE_HISTORY] = { task_sample_history, 0, 1, NULL },
	[TASK_SHOW] = { task_show, 0, 1, showing_gap },
	[TASK_SAVE_DETAILS] = { task_save_details, 5, 0.002, NULL },
	[TASK_SAVE] = { task_save, 5, 0.02, NULL },
};

bool campaign_do_tasks(Campaign *campaign, Task end, GError **error)
{
	return periodic_run(tasks, campaign->throttles, end, campaign, error);
}

bool campaign_is_over(const Campaign *campaign)
{
	const Result *result = campaign->result;
	double now = campaign_time(campaign);
	/* A change is judged by any crash, and not only by one at a target. */
	size_t open = result->base && !result_count_new_crashes(result);

	for (size_t i = 0; i < result->target_count; i++)
		open += result->targets[i].verdict != VERDICT_NOT_BUILT && !result_is_settled(&result->targets[i], now);
	return *job_stop_flag(campaign->job) || executor_is_gone(campaign->fuzzer->runner->executor) ||
	       now >= campaign->deadline || (!open && !campaign->config->campaign.keep_going);
}

bool campaign_fuzz(Campaign *campaign, double until, GError **error)
{
	while (clock_now() < until && !campaign_is_over(campaign)) {
		if (!campaign_do_tasks(campaign, TASK_COUNT, error))
			return false;

		const Testcase *parent = fuzzer_round(campaign->fuzzer);
		if (parent && !campaign_take_finds(campaign, parent, error))
			return false;
		if (fuzzer_is_exhausted(campaign->fuzzer)) {
			note("the techniques that are switched on have nothing left to try, so the campaign ends "
			     "early; "
			     "see [techniques]");
			break;
		}
	}
	return true;
}

/* The leader saves last, and then makes its result that of the whole folder. */
static bool finish(Campaign *campaign, GError **error)
{
	if (!job_leads(campaign->job))
		return campaign_record_end(campaign, error);

	bool dismissed = job_dismiss_others(campaign->job, error);
	if (!campaign_record_end(campaign, dismissed ? error : NULL) || !dismissed)
		return false;

	g_autoptr(json_t) joined = folder_join_results(campaign->folder, false, error);
	if (joined)
		result_restore(campaign->result, joined, folder_path(campaign->folder));
	return joined;
}

Result *campaign_run(const Plan *plan, const Job *job, double started, GError **error)
{
	g_auto(Campaign) campaign = { .plan = plan,
				      .config = plan->config,
				      .job = job,
				      .started = started,
				      .deadline = plan->config->campaign.time };

	if (!campaign_set_up(&campaign, error))
		return NULL;

	bool fuzzed = campaign_fuzz(&campaign, INFINITY, error);
	if (!finish(&campaign, fuzzed ? error : NULL) || !fuzzed)
		return NULL;
	return g_steal_pointer(&campaign.result);
}
