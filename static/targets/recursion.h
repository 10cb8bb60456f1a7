/* The match rule for an exhausted stack, where the frames at the top are chance. */
#pragma once

#include "targets.h"

/* The functions that a stack of Frame shows recursing. Empty if none does. */
GPtrArray *recursing_functions(const GArray *frames);

/* A full match if the same functions recurse, and a near one if some do. */
Match recursion_match(const Target *target, const Stack *stack);

/* A short report of stack exhaustion may show no function twice. Then one of those that it shows must recurse. */
bool recurses_in_compared(const Target *target, const Stack *stack);
