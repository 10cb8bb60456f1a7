/* Which targets to aim at now (SASTFuzz, Algorithms 1 and 2). A pure function of the counters and times passed in. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	double score;
	bool is_report; /* a crash report stays active until it is retired */
} ScheduledTarget;

typedef struct {
	unsigned active, paused, finished, retired;
} TargetCounts;

typedef struct TargetSchedule TargetSchedule;

/* All start active, at time 0. In seconds: the campaign's `budget`, and `first_interval`, or 0 to suit the budget. */
TargetSchedule *target_schedule_new(const ScheduledTarget *targets, size_t count, double budget, double first_interval);
void target_schedule_free(TargetSchedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TargetSchedule, target_schedule_free)

/* Takes a target out for good: it was triggered, or cannot be reached. The next update reports the change. */
void target_schedule_retire(TargetSchedule *schedule, size_t target);

/*
 * Call between seeds. `now` (seconds), `executions` and `hits` (for each target, the runs that got to its site) all
 * count from time 0. Returns whether the active set changed since the last call, and so the distances and seed order.
 */
bool target_schedule_update(TargetSchedule *schedule, double now, uint64_t executions, const uint64_t *hits);

/* An element for each target. The pointer stays the same for the schedule's life. */
const bool *target_schedule_active(const TargetSchedule *schedule);

/* Whether no target is active, so that the campaign should fuzz for coverage. */
bool target_schedule_exploring(const TargetSchedule *schedule);

/* "active", "paused", "finished" or "retired", always at the same address. */
const char *target_schedule_phase(const TargetSchedule *schedule, size_t target);

TargetCounts target_schedule_counts(const TargetSchedule *schedule);

/* What a resumed campaign needs to know of a target. */
typedef struct {
	bool is_paused, is_finished;
	unsigned skips, next_skips;
	uint64_t hits_at_activation;
} TargetTurns;

TargetTurns target_schedule_turns(const TargetSchedule *schedule, size_t target);

/* Puts back the `turns` of each target that is not retired, and begins an interval. The rest is as for an update. */
void target_schedule_resume(TargetSchedule *schedule, const TargetTurns *turns, double now, uint64_t executions,
			    const uint64_t *hits);
