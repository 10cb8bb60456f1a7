/* Changes of course between rounds. */
#include "parts.h"

/* A campaign has stalled when nothing near the targets is new for this many seconds, or this share of its time. */
#define SHORTEST_STALL 10.0
#define STALL_SHARE 0.2

/* Calibration runs its samples several times over, so a slow program gets only as many as take these seconds. */
#define FEWEST_SAMPLES 8
#define SAMPLES_TIME 0.05

/* Recent mutants, or before there are enough of them, test cases. The result holds what `samples` point to. */
static GPtrArray *typical_inputs(const Campaign *campaign, Input samples[static RUNNER_SAMPLES])
{
	const Fuzzer *fuzzer = campaign->fuzzer;
	double run_time = campaign->executors->run_time;
	GPtrArray *inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

	for (size_t i = 0; i < RUNNER_SAMPLES; i++)
		if (fuzzer->runner->samples[i])
			g_ptr_array_add(inputs, g_bytes_ref(fuzzer->runner->samples[i]));
	for (unsigned i = 0; i < corpus_size(fuzzer->corpus) && inputs->len < FEWEST_SAMPLES; i++)
		if (!corpus_get(fuzzer->corpus, i)->crashes)
			g_ptr_array_add(inputs, testcase_input(corpus_get(fuzzer->corpus, i)));
	if (inputs->len * run_time > SAMPLES_TIME)
		g_ptr_array_set_size(inputs, 1 + (int)(SAMPLES_TIME / run_time));
	for (unsigned i = 0; i < inputs->len; i++)
		samples[i] = input_of(inputs->pdata[i]);
	return inputs;
}

/* For other tracked targets. Before the first calibration that is left to it. */
static bool choose_probes(Campaign *campaign, GError **error)
{
	if (!campaign->executors->run_time)
		return true;

	Input samples[RUNNER_SAMPLES];
	g_autoptr(GPtrArray) inputs = typical_inputs(campaign, samples);
	return executors_choose_probes(campaign->executors, samples, inputs->len, error);
}

bool campaign_follow_targets(Campaign *campaign, GError **error)
{
	const GPtrArray *targets = campaign->plan->targets;
	const bool *is_active = target_schedule_active(campaign->schedule);
	g_autoptr(GPtrArray) active = g_ptr_array_new();
	bool is_retracked;

	for (unsigned i = 0; i < targets->len; i++)
		if (is_active[i])
			g_ptr_array_add(active, targets->pdata[i]);
	if (!executors_track(campaign->executors, active, &is_retracked, error))
		return false;
	fuzzer_set_direction(campaign->fuzzer, is_active, is_retracked ? campaign->executors->tracking : NULL);
	return !is_retracked || choose_probes(campaign, error);
}

void campaign_count_hits(Campaign *campaign)
{
	const Fuzzer *fuzzer = campaign->fuzzer;

	runner_count_sites(fuzzer->runner);
	for (size_t i = 0; i < campaign->result->target_count; i++) {
		campaign->target_hits[i] = campaign->earlier_hits[i] +
					   layout_target_hits(fuzzer->direction.layout, i, fuzzer->runner->site_hits);
		result_note_hits(&campaign->result->targets[i], campaign->target_hits[i]);
	}
}

/* A verdict may also come from another job, or from an earlier campaign. */
static void note_triggered(Campaign *campaign)
{
	bool *triggered = campaign->fuzzer->direction.triggered, is_news = false;
	double now = campaign_time(campaign);

	for (size_t i = 0; i < campaign->result->target_count; i++) {
		if (triggered[i] || !result_is_settled(&campaign->result->targets[i], now))
			continue;
		triggered[i] = is_news = true;
		if (!campaign->config->campaign.keep_going)
			target_schedule_retire(campaign->schedule, i);
	}
	if (is_news)
		fuzzer_refresh(campaign->fuzzer);
}

bool task_schedule_targets(void *context, GError **error)
{
	Campaign *campaign = context;

	campaign_count_hits(campaign);
	note_triggered(campaign);

	bool has_changed = target_schedule_update(campaign->schedule, campaign_time(campaign),
						  campaign->fuzzer->runner->counts.runs, campaign->target_hits);
	return !has_changed || campaign_is_over(campaign) || campaign_follow_targets(campaign, error);
}

/* After a stall, as long a time goes to all coverage, other test cases and longer inputs. */
bool task_check_stall(void *context, GError **error)
{
	Campaign *campaign = context;
	Fuzzer *fuzzer = campaign->fuzzer;
	double now = campaign_time(campaign), patience = MAX(SHORTEST_STALL, STALL_SHARE * now);

	fuzzer->direction.temperature = annealing_temperature(now, campaign->deadline);
	if (now - MAX(campaign->last_progress, campaign->stall_ends) > patience) {
		campaign->stall_ends = now + patience;
		fuzzer_forget_timeouts(fuzzer);
		fuzzer->usual_length = MIN(2 * fuzzer->usual_length, fuzzer->max_length);
	}

	bool is_stalled = now < campaign->stall_ends || target_schedule_exploring(campaign->schedule);
	if (is_stalled == fuzzer->direction.is_stalled)
		return true;
	fuzzer->direction.is_stalled = is_stalled;
	fuzzer_refresh(fuzzer);
	return executors_count_all_code(campaign->executors, is_stalled, error);
}

bool task_calibrate(void *context, GError **error)
{
	Campaign *campaign = context;
	Input samples[RUNNER_SAMPLES];
	g_autoptr(GPtrArray) inputs = typical_inputs(campaign, samples);

	/* The program may have overwritten what the channel says has been seen. */
	fuzzer_refresh(campaign->fuzzer);
	fuzzer_set_timeout(campaign->fuzzer, campaign->fuzzer->long_timeout);
	return executors_calibrate(campaign->executors, samples, inputs->len, error);
}

bool task_audit_probes(void *campaign, GError **error)
{
	return executors_keep_probe_budget(((Campaign *)campaign)->executors, error);
}
