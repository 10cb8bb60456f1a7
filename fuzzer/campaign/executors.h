/* What is alive in the fuzzing binary and in the tracing binary, and how the first is run. */
#pragma once

#include "fuzzer/core/fuzzer.h"

typedef struct {
	const Plan *plan;
	Fuzzer *fuzzer; /* borrowed; it owns the two executors */
	GPtrArray *tracked;
	GPtrArray *wanted;	    /* a run is ended once it can get to none of these */
	Tracking *tracking;	    /* in the tracing binary */
	Tracking *fuzzing_tracking; /* the part of it that the fuzzing binary can afford */
	GHashTable *disarmed;	    /* dead ends that proved wrong, by NodeId */
	bool counts_all_code;	    /* and not only the required */
	bool may_rewind, may_loop;
	bool is_warm;	 /* the fuzzing binary's allocator was warmed */
	double run_time; /* seconds, as last measured; 0 before that */
	uint64_t earlier_probe_hits;
	struct {
		double time;
		uint64_t hits;
	} last_audit;	      /* of what the probes cost */
	bool prefers_hosting; /* mutants have hit the uprobes too often */
	GHashTable *hot;      /* probes that mutants hit too often, by NodeId */
	GArray *hooks;	      /* LiveHook: those of the feedbacks that the fuzzing binary can afford */
	bool has_other_hooks; /* than it was started with */
} Executors;

/* Starts nothing until it is told what to track. */
Executors *executors_new(const Plan *plan, const Launch *launch, Fuzzer *fuzzer);
void executors_free(Executors *executors);

/*
 * Tracks what fits of the `active` targets. Sets `is_retracked` if that is a change, after which probes must be
 * chosen.
 */
bool executors_track(Executors *executors, const GPtrArray *active, bool *is_retracked, GError **error);

bool executors_count_all_code(Executors *executors, bool counts_all_code, GError **error);

/* Switches off a dead end that a run has got past. That makes a new `tracking`. */
bool executors_disarm(Executors *executors, NodeId dead_end, GError **error);

/* Gives the fuzzing binary these probes, and takes `tracking`. */
bool executors_set_fuzzing_tracking(Executors *executors, Tracking *tracking, GError **error);

/* In the fuzzing binary, since the campaign began. */
uint64_t executors_probe_hits(const Executors *executors);

/* calibrate.c */

/* Before there is anything to measure with: takes the mode that is the fastest for most programs. */
void executors_guess_mode(Executors *executors);

/* Picks the fastest way to run these typical inputs that behaves like a fork, and the probes and dead ends that pay. */
bool executors_calibrate(Executors *executors, const Input *samples, size_t count, GError **error);

/* probe_budget.c */

/* The last part of calibrating. */
bool executors_choose_probes(Executors *executors, const Input *samples, size_t count, GError **error);

/* Drops the fuzzing binary's hottest probes if they have taken more of the time than calibration foresaw. */
bool executors_keep_probe_budget(Executors *executors, GError **error);

/* hook_budget.c. `calls` has an element for each hook that the feedbacks want. */

/* Adds the calls that the tracer's last run would have made. */
void executors_count_hook_calls(const Executors *executors, double *calls);

/* Given the calls of so many runs. It takes effect when the probes are next set. */
void executors_choose_hooks(Executors *executors, const double *calls, size_t runs);
