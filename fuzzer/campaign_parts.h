/* What the files of a campaign share: campaign.c has the loop, and setup.c, judge.c, steer.c and record.c its steps. */
#pragma once

#include "campaign.h"
#include "engine/engine.h"
#include "exec/clock.h"
#include "output/history.h"
#include "output/listing.h"
#include "triage/triage.h"

/* Times are in seconds since ebfuzz started. */
typedef struct {
	const Aim *aim;
	const Config *config;
	const volatile sig_atomic_t *stop;
	double started; /* by clock_now() */

	Launch *launch;
	Folder *folder;
	Result *result;
	Rig *rig;
	Corpus *corpus;
	Tokens *tokens;
	Triage *triage;
	Engine engine;

	TargetSchedule *schedule;
	DistanceTable *distances;
	uint64_t *target_hits;
	SeedPolicy policy;
	const Entry *parent; /* of the inputs being judged; NULL for seeds */

	double usual_timeout, long_timeout;
	double slow_run_time; /* spent on second chances for runs that timed out */
	double last_find, last_progress, stall_ends, next_calibration;
	History *history;
	Listing *listing;
	Spotlight spotlight;
	double next_status, next_save, next_spotlight, next_details;
	struct {
		double time;
		uint64_t runs;
	} last_status;
	double steering_time; /* spent on target scheduling and distances */
} Campaign;

static inline double campaign_time(const Campaign *campaign)
{
	return clock_now() - campaign->started;
}

/* Starts the program and runs the seeds. */
bool campaign_set_up(Campaign *campaign, GError **error);
void campaign_clear(Campaign *campaign);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Campaign, campaign_clear)

bool campaign_is_over(const Campaign *campaign);

/* Deals with what the runner has found: new inputs, crashes and hangs. */
bool campaign_judge(Campaign *campaign, GError **error);

/* Measures an entry whose closeness is an estimate. */
bool campaign_measure(Campaign *campaign, Entry *entry, GError **error);

/* Follows the target schedule, widens after a stall, and calibrates now and then. */
bool campaign_steer(Campaign *campaign, GError **error);
/* Aims the rig, the tokens and the distances at the targets that are active now. */
bool campaign_aim(Campaign *campaign, GError **error);
void campaign_count_hits(Campaign *campaign);

/* Shows and saves the campaign's state, each when it is due. */
bool campaign_record(Campaign *campaign, GError **error);
bool campaign_record_end(Campaign *campaign, GError **error);
