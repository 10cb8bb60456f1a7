/* The goals that would make a run fail at a site. */
#pragma once

#include "solving.h"

/* An access past its object's end or into a freed block, a divisor of 0, a null pointer, and the report's own sizes. */
void list_fault_goals(const Fuzzer *fuzzer, const GoalList *listing);

/* Adds a goal if the run has evaluated its comparison and not met it. */
void add_unmet_goal(const GoalList *listing, Goal goal);

/* A hook's last entry in a log, or NULL. */
const Compare *last_entry(const GArray *log, HookId hook);
