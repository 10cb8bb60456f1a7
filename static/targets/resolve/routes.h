/* How one frame of a report may lead to the next in this build, through frames that the report does not show. */
#pragma once

#include "static/targets/source.h"

#define ROUTE_NONE UINT8_MAX

/*
 * For each function, by its index: the fewest frames that a report must hide if a call to it is to be a call to
 * `goal`. ROUTE_NONE if that takes more than a few.
 */
uint8_t *routes_to(const Source *source, const SourceFunction *goal);

/*
 * Adds to `hideable` the frames between a call to `callee` and the goal of `routes`: those that a tail call can hide,
 * and with `shortest` also those of the shortest routes, whatever hid them.
 */
void hideable_on_routes(const Source *source, const uint8_t *routes, const SourceFunction *callee, bool shortest,
			GArray *hideable);

/*
 * Adds the frames from `callee` inwards that end in a tail call to a library. `copies` counts a last access as one,
 * since the graph does not tell memcpy from a store.
 */
void hideable_before_library(const Source *source, const SourceFunction *callee, bool copies, GArray *hideable);

/* Adds the functions that a compiler is likely to have inlined into `function`. */
void hideable_by_inlining(const SourceFunction *function, GArray *hideable);

/* Whether a node calls code that reports do not show. */
bool calls_library(const Source *source, NodeId node);
