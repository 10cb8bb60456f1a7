/* Which node each counter of the fast copy counts. Every node has a counter to itself, so none collide. */
#pragma once

#include "targets.h"

typedef struct {
	GArray *counted; /* NodeId: the goals, the other sites, the rest of the required code, then all other code */
	uint32_t goal_count, site_count, required_count;
	GArray *site_counters; /* uint32_t */
	Span *target_counters; /* for each target, in `site_counters` */
} Layout;

Layout *layout_new(const Graph *graph, const GPtrArray *targets, const bool *required);
void layout_free(Layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, layout_free)

/* The runs that got to a target's site, given those for each site's counter. */
uint64_t layout_target_hits(const Layout *layout, size_t target, const uint64_t *site_hits);
