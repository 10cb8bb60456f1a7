/* What a campaign or a replay found out, and the files that say so. */
#pragma once

#include "fuzzer/config/campaign_plan.h"
#include "fuzzer/core/statistics.h"
#include "fuzzer/exec/progress.h"

/* Of result.json, and with it of the output folder. */
#define RESULT_FORMAT 1

/* The best first. */
typedef enum {
	VERDICT_REPRODUCED,
	VERDICT_FLAKY,
	VERDICT_UNVERIFIED,
	VERDICT_REACHED,
	VERDICT_NOT_REACHED,
	VERDICT_NO_STATIC_PATH,
	VERDICT_NOT_BUILT,
} Verdict;

#define VERDICT_COUNT (VERDICT_NOT_BUILT + 1)

static inline bool verdict_is_triggered(Verdict verdict)
{
	return verdict <= VERDICT_UNVERIFIED;
}

static inline const char *verdict_name(Verdict verdict)
{
	static const char *const names[] = { "reproduced",  "flaky",	      "unverified", "reached",
					     "not-reached", "no-static-path", "not-built" };
	return names[verdict];
}

typedef struct {
	const Target *target;
	Verdict verdict;
	double best_state_score;
	uint64_t hits;	/* runs that got to the site */
	double seconds; /* until it was triggered */
	char *input;	/* the reproducer, relative to the output folder; NULL unless triggered */
	FaultKind kind; /* that the reproducer shows */
	bool is_fragile;
	uint64_t fault_distance; /* see target_fault_distance() */
	double settles_at;	 /* until this time, the campaign looks for a truer reproducer */
	/* The finding_key() of each finding that the reproducer confirms. NULL stands for all of the target's. */
	json_t *confirmed;
	/* How near it came. A frame without a file and a function is unknown. */
	unsigned states_reached;
	Progress best;	   /* of the run that came nearest, */
	GArray *best_path; /* and its nodes; NULL if it is not known */
	Frame furthest_frame, blocking_branch;
	char *nearest_input; /* for a miss: relative to the output folder, or NULL */
	json_t *explanation; /* of that input, or of the reproducer; or NULL */
	json_t *reasons;     /* for a miss: what may have hidden the fault; or NULL */
	json_t *needs;	     /* what its input needs beside the user's command; or NULL */
	NodeId blocked_way;  /* where the blocking branch has to go, if that is known; else 0 */
} TargetResult;

#define FRAGILE_MEANING "fragile: the crash depends on how this build lays out its memory, and may not show in another"

/* Whether the target needs no more work at this time of the campaign. */
static inline bool result_is_settled(const TargetResult *result, double now)
{
	return verdict_is_triggered(result->verdict) && now >= result->settles_at;
}

/* Crashes that match no target, of one kind and with the same innermost frames. */
typedef struct {
	FaultKind kind;
	GArray *frames;	    /* Frame */
	const Target *near; /* whose site it shares, or NULL */
	char *difference;   /* from that target's fault, in words; or NULL */
	char *input;	    /* relative to the output folder, or NULL */
	uint64_t count;
	bool is_new;		   /* the base does not have it */
	json_t *confirmed, *needs; /* as for a target: the findings of `near` that only this confirms; or NULL */
} OtherCrash;

typedef struct {
	const Graph *graph;
	bool follows_branches; /* back to the comparisons that decide them */
	double seconds, setup_seconds;
	uint64_t executions, terminated_early;
	unsigned uprobes, uretprobes;
	const char *executor, *tracker;
	const char *base; /* the program that its crashes are judged against, or NULL */
	bool has_drafted_harness;
	TargetResult *targets; /* in the order of the targets */
	size_t target_count;
	GPtrArray *other_crashes;
	TechniqueCounts techniques[TECHNIQUE_COUNT]; /* all zero for a replay */
} Result;

Result *result_new(const Plan *plan);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

/* Takes in how far one run got. `path` may be NULL. */
void result_note_progress(TargetResult *result, Progress progress, GArray *path);
void result_note_hits(TargetResult *result, uint64_t hits);

/* Takes both. Either may be NULL. A branch that the explanation names becomes the blocking one. */
void result_set_explanation(TargetResult *result, json_t *explanation, char *nearest_input);

/* Takes in the Reports of the target's new reproducer. */
void result_note_reports(TargetResult *result, const GPtrArray *reports);
/* Takes over what an element of "targets" in a result.json says its reproducer confirms. */
void result_adopt_confirmed(TargetResult *result, const json_t *saved);
/* Copies `needs`, which may be NULL. */
void result_set_needs(TargetResult *result, const json_t *needs);

/* Whether a finding's key is one that the target's reproducer, or another crash near it, confirms. */
bool result_has_confirmed(const Result *whole, const TargetResult *result, const json_t *key);
/* Whether it has no reproducer, or a finding of an analyser that nothing has confirmed. */
bool result_is_open(const Result *whole, const TargetResult *result);
/* Keeps a target that has just been triggered at work for a share of the `budget`, if it is still open. */
void result_look_further(const Result *whole, TargetResult *result, double budget);
/* The keys of the findings of a triggered target that the Reports confirm, and nothing has before. */
json_t *result_further_keys(const Result *whole, const TargetResult *result, const GPtrArray *reports);
/* Makes a group of crashes the proof of those. Takes `keys`. */
void result_note_further(const Result *whole, TargetResult *result, OtherCrash *group, const char *input, json_t *keys,
			 const json_t *needs);

/* Counts a crash in the group with this kind and these Frames. */
OtherCrash *result_count_crash(Result *result, FaultKind kind, const Frame *frames, unsigned count);
/* Counts a crash in its group, which is new if its count is then 1. It may have left no Report. */
OtherCrash *result_note_other_crash(Result *result, const GPtrArray *reports, const Target *near);

/* Finds what blocks each target that was not reached. `covers` tells whether any run went through a node. */
void result_explain(Result *result, bool (*covers)(const void *context, NodeId node), const void *context);

size_t result_count_triggered(const Result *result);
size_t result_count_new_crashes(const Result *result);

/* The exit status of run and replay. */
int result_status(const Result *result, bool check);

json_t *frame_to_json(Frame frame);
Frame frame_from_json(const json_t *frame);

json_t *result_to_json(const Result *result);
/* Its "targets". */
json_t *target_results_to_json(const TargetResult *results, size_t count);

/* The verdicts for a reader, on standard output. Inputs are in `folder`, which may be NULL, and code in `source`. */
void result_print(const Result *result, const char *folder, const char *source);
/* Appends a line such as "3 targets, 1 reproduced, 2 reached". */
void verdicts_append_counts(GString *text, const size_t counts[VERDICT_COUNT]);

/* SARIF 2.1.0 with a result for each finding and each report, and the verdict among its properties. */
json_t *sarif_from_results(const TargetResult *results, size_t count);
/* Tells a finding from the others of its target, as a JSON string. */
json_t *finding_key(const Finding *finding);
