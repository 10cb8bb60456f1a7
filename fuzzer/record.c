/* Gathers the campaign's figures for the status line and the output folder. */
#include "campaign_parts.h"

/* Seconds between saves of the result and the statistics. Inputs are saved as they are found. */
#define SAVE_INTERVAL 5.0

static Status gather(Campaign *campaign)
{
	const Rig *rig = campaign->rig;
	const Runner *runner = rig->runner;
	const GPtrArray *entries = campaign->corpus->entries;
	Result *result = campaign->result;

	result->seconds = campaign_time(campaign);
	result->executions = runner->counts.runs;
	result->terminated_early = runner->counts.lost_runs;
	result->executor = run_mode_name(runner->options.mode);

	Status status = {
		.result = result,
		.program = campaign->launch->argv[0],
		.budget = campaign->config->campaign.time,
		.runs_per_second = (double)(result->executions - campaign->last_status.runs) /
				   (result->seconds - campaign->last_status.time),
		.entries = entries->len,
		.edges = coverage_count(runner->coverage, runner->counter_count),
		.counters = runner->counter_count,
		.timeouts = runner->counts.timeouts,
		.unrewindable_runs = runner->counts.unrewindable_runs,
		.probe_hits = rig_probe_hits(rig) + runner->counts.lost_runs,
		.probes = rig->fast_tracking->probes->len,
		.dead_ends = rig->fast_tracking->dead_end_count,
		.timeout = campaign->usual_timeout,
		.last_find = campaign->last_find,
		.steering_time = campaign->steering_time,
		.targets = target_schedule_counts(campaign->schedule),
	};
	for (unsigned i = 0; i < entries->len; i++) {
		const Entry *entry = entries->pdata[i];

		status.favoured += entry->wins > 0;
		status.unfuzzed += !entry->turns;
		status.unfuzzed_favoured += entry->wins && !entry->turns;
	}
	return status;
}

bool campaign_record(Campaign *campaign, GError **error)
{
	double now = campaign_time(campaign);

	if (now < campaign->next_status && now < campaign->next_save)
		return true;

	Status status = gather(campaign);
	if (now >= campaign->next_status) {
		status_show(&status);
		campaign->next_status = now + status_interval();
		campaign->last_status.time = now;
		campaign->last_status.runs = campaign->result->executions;
	}
	if (now < campaign->next_save)
		return true;
	campaign->next_save = now + SAVE_INTERVAL;
	return folder_write_result(campaign->folder, campaign->result, false, error) &&
	       status_save(&status, campaign->folder, error);
}

bool campaign_record_end(Campaign *campaign, GError **error)
{
	g_autoptr(GArray) covered = g_array_new(FALSE, FALSE, sizeof(NodeId));

	status_clear();
	campaign_count_hits(campaign);
	for (NodeId node = 0; node < campaign->aim->graph->node_count; node++)
		if (corpus_covers(campaign->corpus, node))
			g_array_append_val(covered, node);

	Status status = gather(campaign);
	result_explain(campaign->result, (Path){ (const NodeId *)covered->data, covered->len });
	return folder_write_result(campaign->folder, campaign->result, true, error) &&
	       status_save(&status, campaign->folder, error);
}
