/* What the files of a campaign share. campaign.c has its loop and its table of periodic tasks. */
#pragma once

#include "campaign.h"
#include "executors.h"
#include "fuzzer/core/periodic.h"
#include "fuzzer/exec/clock.h"
#include "fuzzer/output/history.h"
#include "fuzzer/triage/triage.h"
#include "listing.h"

/* Seconds for a seed, with timeout = auto. */
#define SEED_TIMEOUT 5.0

/* In the order in which they are done when several are due. Those before TASK_SYNC are also done between seeds. */
typedef enum {
	TASK_SCHEDULE_TARGETS,
	TASK_CHECK_STALL,
	TASK_CALIBRATE,
	TASK_AUDIT_PROBES,
	TASK_SYNC,
	TASK_AUDIT_LOOP,
	TASK_READ_INBOX,
	TASK_RETRY,
	TASK_SCREEN_OPTIONS,
	TASK_VARY,
	TASK_MOVE_SPOTLIGHT,
	TASK_SAMPLE_HISTORY,
	TASK_SHOW,
	TASK_SAVE_DETAILS,
	TASK_SAVE,
	TASK_COUNT,
} Task;

typedef struct {
	double time;
	uint64_t runs;
} Tally;

/* What the screen and the output folder need from one time to the next. */
typedef struct {
	History *history;
	Listing *listing;
	Spotlight spotlight;
	Tally last_shown, last_synced;
	JobCounts others; /* of the other jobs on this machine */
} Display;

/* Times are in seconds since the campaign began, without those for which it was stopped. */
typedef struct Campaign {
	const Plan *plan;
	const Config *config;
	const Job *job;
	double started; /* time 0, by clock_now() */
	double deadline;

	Launch *launch;
	Fuzzer *fuzzer;
	Executors *executors;
	Triage *triage;
	Folder *folder;
	Result *result;
	json_t *state;		 /* what state.json holds */
	GHashTable *tried_files; /* of the inbox, each with the time of its last change */
	Display display;
	Throttle throttles[TASK_COUNT];

	TargetSchedule *schedule;
	uint64_t *target_hits, *earlier_hits; /* in all, and before the campaign was resumed */
	double last_find, last_progress, stall_ends;

	/* See fuzzer/campaign/variation/. Each is NULL until it is needed. */
	struct Variations *variations;
	struct Retrials *retrials;
	struct Screening *screening;
	const struct Campaign *parent; /* of a side campaign */
	unsigned inherited;	       /* how many of the parent's test cases it has tried */
} Campaign;

static inline double campaign_time(const Campaign *campaign)
{
	return clock_now() - campaign->started;
}

/* A NodeTest for whether any test case of a Campaign runs the node. */
static inline bool campaign_covers(const void *campaign, NodeId node)
{
	return corpus_covers(((const Campaign *)campaign)->fuzzer->corpus, node);
}

/* Has a periodic task done at the next chance. */
static inline void campaign_hasten(Campaign *campaign, Task task)
{
	campaign->throttles[task].due = 0;
}

/* campaign.c */

bool campaign_is_over(const Campaign *campaign);
/* Does the periodic tasks before `end` that are due. */
bool campaign_do_tasks(Campaign *campaign, Task end, GError **error);

/* Fuzzes until this time, by clock_now(), or until the campaign is over. */
bool campaign_fuzz(Campaign *campaign, double until, GError **error);

/* setup.c */

/* Starts the program and runs the seeds. */
bool campaign_set_up(Campaign *campaign, GError **error);
void campaign_clear(Campaign *campaign);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Campaign, campaign_clear)

/* resume.c */

/* Takes up the clock, counts, verdicts and target schedule of the job's last run, if there was one. */
bool campaign_resume(Campaign *campaign, GError **error);
/* Once the queue has been run again: how much each test case has been fuzzed. */
void campaign_resume_corpus(Campaign *campaign);
bool campaign_save_state(Campaign *campaign, GError **error);

/* seeds.c */

/* Runs the old reproducers, the job's earlier inputs and the files in `seeds`. */
bool campaign_take_in(Campaign *campaign, const GPtrArray *seeds, GError **error);
/* `path` is NULL for a seed of ebfuzz's own. */
bool campaign_run_seed(Campaign *campaign, Input seed, const char *path, GError **error);

/* Deals with what the runner has found in the run of a seed with this path. */
bool campaign_take_seed_finds(Campaign *campaign, const char *path, GError **error);

/* For a side campaign: tries its parent's test cases, until this time by clock_now(). */
bool campaign_inherit(Campaign *campaign, double until, GError **error);

/* auto_seeds.c */

/* Looks for seeds and dictionaries in the source tree, and among ebfuzz's own samples. */
bool campaign_find_seeds(Campaign *campaign, GError **error);

/* finds.c */

/* Deals with what the runner has found in mutants of `parent`: new inputs, crashes and hangs. */
bool campaign_take_finds(Campaign *campaign, const Testcase *parent, GError **error);
/* The same for an input from outside the engine. Its name will say `origin`. */
bool campaign_take_foreign_finds(Campaign *campaign, const char *origin, bool is_seed, GError **error);

/* steer.c */

/* Aims the executors and the fuzzer at the targets that are active now. */
bool campaign_follow_targets(Campaign *campaign, GError **error);
void campaign_count_hits(Campaign *campaign);

/* explanations.c */

/* Runs the program again, to give each target, or each that is `wanted`, its explanation and its nearest input. */
void campaign_explain(Campaign *campaign, const bool *wanted);

/* reasons.c */

/* Gives each target that was missed what may have hidden its fault. */
void campaign_give_reasons(Campaign *campaign);

/* record.c */

bool campaign_record_end(Campaign *campaign, GError **error);

/* The periodic tasks, in steer.c, loop_audit.c, sync.c, inbox.c and record.c. Each is given the Campaign. */
typedef bool TaskFunction(void *campaign, GError **error);
TaskFunction task_schedule_targets, task_check_stall, task_calibrate, task_audit_probes, task_audit_loop, task_sync,
	task_read_inbox, task_move_spotlight, task_sample_history, task_show, task_save_details, task_save;
