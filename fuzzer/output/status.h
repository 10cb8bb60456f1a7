/* How a campaign is going: a line on standard error, and AFL++'s fuzzer_stats and plot_data. */
#pragma once

#include "folder.h"
#include "fuzzer/schedule/target_schedule.h"

typedef struct {
	const Result *result;
	const char *program;
	double budget; /* seconds */
	double runs_per_second;
	unsigned entries, favoured, unfuzzed, unfuzzed_favoured;
	uint32_t edges, counters;
	uint64_t timeouts, unrewindable_runs, probe_hits;
	unsigned probes, dead_ends;		  /* in the fast copy */
	double timeout, last_find, steering_time; /* seconds */
	TargetCounts targets;
} Status;

/* On a terminal it replaces the last one. */
void status_show(const Status *status);
void status_clear(void);

/* Seconds between lines. */
double status_interval(void);

bool status_save(const Status *status, Folder *folder, GError **error);
