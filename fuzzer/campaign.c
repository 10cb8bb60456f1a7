/* The loop: pick, mutate and run, judge. */
#include "campaign_parts.h"

/* A mutant may take this many times as long as its entry did on the full copy, or as most runs do. */
#define ENTRY_TIMEOUT_FACTOR 2
#define USUAL_TIMEOUT_FACTOR 10

/* One turn in so many runs its inputs to the end, so that a wrong dead end shows itself. */
#define TURNS_PER_CHECK 32

bool campaign_is_over(const Campaign *campaign)
{
	const Result *result = campaign->result;
	size_t open = 0;

	for (size_t i = 0; i < result->target_count; i++)
		open += result->targets[i].verdict != VERDICT_NOT_BUILT &&
			!verdict_is_triggered(result->targets[i].verdict);
	return *campaign->stop || campaign_time(campaign) >= campaign->config->campaign.time ||
	       (!open && !campaign->config->campaign.keep_going);
}

static SeedTurn pick(Campaign *campaign)
{
	const GArray *seeds = campaign->corpus->seeds;

	campaign->policy.turn++;
	campaign->policy.temperature = annealing_temperature(campaign_time(campaign), campaign->config->campaign.time);
	corpus_rank(campaign->corpus);
	return seed_next((const Seed *)seeds->data, seeds->len, &campaign->policy);
}

static double timeout_for(const Campaign *campaign, const Entry *entry)
{
	double timeout =
		MAX(entry->cost * ENTRY_TIMEOUT_FACTOR, campaign->corpus->usual_run_time * USUAL_TIMEOUT_FACTOR);

	return CLAMP(timeout, campaign->usual_timeout, campaign->long_timeout);
}

static bool take_turn(Campaign *campaign, GError **error)
{
	SeedTurn turn = pick(campaign);
	Entry *entry = campaign->corpus->entries->pdata[turn.index];
	double start = clock_now();

	rig_set_timeout(campaign->rig, timeout_for(campaign, entry));
	if (entry->is_estimate && !campaign_measure(campaign, entry, error))
		return false;
	campaign->rig->runner->options.ends_lost_runs = campaign->policy.turn % TURNS_PER_CHECK;
	engine_turn(&campaign->engine, entry, turn.seconds);
	g_array_index(campaign->corpus->seeds, Seed, turn.index).spent += clock_now() - start;
	campaign->parent = entry;
	return campaign_judge(campaign, error);
}

static bool fuzz(Campaign *campaign, GError **error)
{
	while (!campaign_is_over(campaign))
		if (!campaign_steer(campaign, error) || !take_turn(campaign, error) ||
		    !campaign_record(campaign, error))
			return false;
	return true;
}

Result *campaign_run(const Aim *aim, double started, const volatile sig_atomic_t *stop, GError **error)
{
	g_auto(Campaign) campaign = { .aim = aim, .config = aim->config, .stop = stop, .started = started };

	if (!campaign_set_up(&campaign, error))
		return NULL;

	bool fuzzed = fuzz(&campaign, error);
	if (!campaign_record_end(&campaign, fuzzed ? error : NULL) || !fuzzed)
		return NULL;
	return g_steal_pointer(&campaign.result);
}
