/* The code just around the active targets' states, where a new path or value is worth the most. */
#pragma once

#include "fuzzer/exec/instrumentation.h"

typedef struct {
	bool *functions; /* for each, whether a state's inner steps are in it */
	GArray *hooks;	 /* LiveHook: the peaks to watch */
	bool wants_depth;
} Focus;

/* Earlier targets get their hooks first. */
Focus *focus_new(const Graph *graph, const GPtrArray *targets);
void focus_free(Focus *focus);
