/* The calls to an allocator whose failure could explain a finding, and copies of the program in which one fails. */
#pragma once

#include "fuzzer/exec/launch.h"

/* NodeId: each call to malloc() and its like. */
GArray *allocation_calls(const Graph *graph);

/* Those of `calls` that a finding of the target names in its flow, or that come just before it. The nearest first. */
GArray *allocations_behind(const Graph *graph, const GArray *calls, const Target *target);

/* The instruction of such a call. Its module is NULL if it cannot be found. */
FailedCall allocation_find_call(const Graph *graph, NodeId call);

/* The program with a copy of one module in `folder`. */
Program *program_with_copy(const Program *program, uint32_t module, const char *folder, GError **error);

/* Writes over a call in the copy, or with `fails` false puts it back. */
bool copy_set_call(const char *copy, FailedCall call, bool fails, GError **error);
