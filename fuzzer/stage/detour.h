/* For the stages that bring an input back to a target after it has fallen behind. */
#pragma once

#include "solving.h"

/* The Comparisons that keep a recorded run from a tracked target's next step, which `ahead` took. */
GArray *detour_checks(const Fuzzer *fuzzer, const Recording *recording, unsigned tracked, const Testcase *ahead);

/* Adds goals for the likeliest of those. `proviso` keeps their solutions from undoing what led to the detour. */
void detour_add_goals(const GoalList *listing, const GArray *checks, unsigned most, Proviso proviso);
