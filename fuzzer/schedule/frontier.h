/*
 * The branches that inputs have come to, and whose untaken way leads to a target through code that has never run.
 * A target pulls at its branches, the nearer the harder, and each branch shares its pull among the inputs that come
 * to it. So one that every input passes, as when it checks an option or an allocation, favours none.
 */
#pragma once

#include "plan.h"

typedef struct Frontier Frontier;

Frontier *frontier_new(const Graph *graph);
void frontier_free(Frontier *frontier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frontier, frontier_free)

/* For each input that is kept. */
void frontier_add_path(Frontier *frontier, Path path);

/* Finds the branches anew. Crash reports pull at none, since their states are a better guide. */
void frontier_update(Frontier *frontier, const GPtrArray *targets);

/* Whether the block of this node ends in one of the branches. */
bool frontier_holds(const Frontier *frontier, NodeId node);

typedef struct {
	double total;
	NodeId branch; /* that gives the most of it, or GRAPH_NONE */
} Pull;

Pull frontier_pull(const Frontier *frontier, Path path);
