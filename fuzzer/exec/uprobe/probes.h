/*
 * The uprobes in an unmodified program. A probe that costs too much is retired. A command has two copies with a set
 * each. A service's one set serves the traced runs too, for which its retired probes are attached again.
 */
#pragma once

#include "fuzzer/exec/instrumentation.h"
#include "loader/family_loader.h"
#include "machine.h"

/* Probe points in one link. */
#define BLOCK_POINTS 1024

/* One probed instruction. Its index is that of its family_probe. */
typedef struct {
	NodeId node;
	const Probe *place;
	uint32_t site_counter, edge_counter; /* 1 + the fast runs' counter, or 0; a taken branch has the next */
	bool is_counted, is_tracked, is_dead_end;
	bool is_attached; /* through its block's link */
	bool is_retired;
	bool is_banned;	   /* retired, and too hot even for a traced run */
	uint8_t ways_seen; /* a bit for each */
} ProbePoint;

typedef enum {
	ARMED_NONE,
	ARMED_FAST,
	ARMED_STEPS, /* and the retired probes of the tracked steps */
	ARMED_ALL,
} Arming;

/* A link is replaced whole, so each holds only a block of points. */
typedef struct {
	uint32_t link; /* its number, or 0 */
	double waste;  /* seconds that its retired probes have cost while they were still attached */
	bool is_stale;
} ProbeBlock;

typedef struct {
	Family *family;
	const Graph *graph;
	GArray *points;
	uint32_t *point_at[2]; /* for each node's last and first instruction, 1 + its point, or 0 */
	bool *is_site;	       /* for each node */
	bool *is_near;	       /* for each function, whether it holds a tracked step */
	GArray *blocks;
	GArray *resting;   /* the indexes of the points that are retired and out of their blocks' links */
	GArray *returning; /* FunctionId: those that get a uretprobe */
	char *folder;	   /* with a copy of each module under its number, if those are probed and not the originals */
	uint32_t recalled_link, returning_link, last_link;
	Arming arming;
	bool has_new_points, has_stale_links;
	bool has_snapshot; /* a command has got to it */
} ProbeSet;

/* Loads the kernel programs, and attaches no probe yet. */
ProbeSet *probe_set_new(const Graph *graph, const GPtrArray *targets, bool follows_requests, GError **error);
void probe_set_free(ProbeSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProbeSet, probe_set_free)

/* The point where a step or a site is seen, added if it is new. NULL if the node cannot be probed. */
ProbePoint *probe_set_step(ProbeSet *set, NodeId node);

/* The same for its last instruction. */
ProbePoint *probe_set_last(ProbeSet *set, NodeId node);

static inline bool probe_is_wanted(const ProbePoint *point)
{
	return point->is_counted || point->is_tracked || point->is_dead_end;
}

static inline struct family_probe *probe_set_entry(const ProbeSet *set, const ProbePoint *point)
{
	return &family_probes(set->family)[point - (const ProbePoint *)set->points->data];
}

/* The points that the last run hit. */
static inline uint32_t probe_set_touched_count(const ProbeSet *set)
{
	return MIN(family_shared(set->family)->touched_count, FAMILY_TOUCHED);
}

static inline ProbePoint *probe_set_touched(const ProbeSet *set, uint32_t index)
{
	return &g_array_index(set->points, ProbePoint, family_shared(set->family)->touched[index]);
}

static inline Span probe_set_block(const ProbeSet *set, unsigned block)
{
	return (Span){ block * BLOCK_POINTS, MIN(BLOCK_POINTS, set->points->len - block * BLOCK_POINTS) };
}

/* Probes what these counters and the comparisons beside them need, in place of what was counted before. */
void probe_set_count(ProbeSet *set, const Instrumentation *instrumentation);

/* Probes all that tells a run's path, and every comparison. */
void probe_set_count_all(ProbeSet *set);

/* Probes these steps and dead ends, in place of any earlier ones. */
void probe_set_track(ProbeSet *set, const Tracking *tracking, bool with_uretprobes);

/* Forgets the links, and probes the copies in this folder from now on. */
void probe_set_move(ProbeSet *set, const char *folder);

/* Brings the kernel up to date. Cheap if nothing has changed. */
bool probe_set_arm(ProbeSet *set, Arming arming, GError **error);

/*
 * Retires probes until the steps, and the others, would each add at most `overhead` to the program's own time, given
 * the hits since the last call and the seconds that the program has run for since then.
 */
void probe_set_retire(ProbeSet *set, double elapsed, double overhead);

/* The estimated seconds that the probes took in the last run. */
double probe_set_last_cost(const ProbeSet *set);

/* Retires for good the probes in a loop that took much of the last run. */
void probe_set_ban_hot(ProbeSet *set);

/*
 * Puts the last run's hits in the counters, laid out as probe_set_count() was told. `written` lists those that are not
 * 0, before and after, so that a large program's other counters are never looked at.
 */
void probe_set_read_counters(ProbeSet *set, FeedbackMaps *feedback, GArray *written);

/* Sets `counters[i]` if the last run went through the node whose element of `counter_of` is 1 + i. */
void probe_set_read_path(const ProbeSet *set, const uint32_t *counter_of, uint8_t *counters);
