/* The hooks that tell how near a run came to failing at a target's site. */
#pragma once

#include "deciding.h"

typedef enum {
	MEASURE_HEADROOM,   /* the bytes between an access and each end of its object */
	MEASURE_DANGLING,   /* how far the object of an access is from a block that the report's free has released */
	MEASURE_FREED,	    /* at the report's free: which block it releases */
	MEASURE_DIVISOR,    /* these three are plain values */
	MEASURE_SIZE,	    /* of a copy or an allocation at the site */
	MEASURE_ALLOCATION, /* the size that the report's allocation asks for */
} Measure;

typedef struct {
	HookId hook;
	Measure measure;
	unsigned target; /* its index */
} FaultHook;

/* Each hook is in the list once. Among many findings only the reports have any. */
GArray *fault_hooks(const Graph *graph, const GPtrArray *targets);

/*
 * The Comparisons that would each make the site fail, or bring it nearer to that, given the hook's last entry in a log.
 * With a `report`, which may be NULL, its numbers are among them.
 */
GArray *fault_comparisons(const Graph *graph, const FaultHook *fault, const Compare *entry, const Report *report);

/*
 * HookId: the comparisons of the values that flow into the index, the size or the pointer at a target's site. They are
 * the checks that bound those. The nearest come first.
 */
GArray *site_slice(const Graph *graph, const Target *target);

/* HookId: the comparisons just before a target's site and in the functions that are called there, the nearest first. */
GArray *comparisons_before_site(const Graph *graph, const Target *target);

/* NodeId: those that run just before a target's site, in its frame and its caller's, the nearest first. */
GArray *nodes_before_site(const Graph *graph, const Target *target);
