#pragma once

#include "plan.h"

/* The branch on the path that is nearest before these nodes, which are not on it. */
Turn way_toward(const Graph *graph, const NodeId *nodes, unsigned count, Path path);

/* Spreads `marks` over the nodes of one function that lead to a marked one, without passing one that is `barred`. */
void mark_ways_in(const Graph *graph, Span nodes, bool *marks, const bool *barred);

/* The innermost frame at a location that is the program's own, and not that of an inlined library function. */
Frame program_frame(const Graph *graph, LocationId location);
