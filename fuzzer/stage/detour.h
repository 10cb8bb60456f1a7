/* For the stages that bring an input back to a target after it has fallen behind. */
#pragma once

#include "solving.h"

/* The Comparisons that keep a recorded run from a tracked target's next step, which `ahead` took. */
GArray *detour_checks(const Fuzzer *fuzzer, const Recording *recording, unsigned tracked, const Testcase *ahead);
