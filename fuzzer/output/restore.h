/* From result.json back into a Result. Targets are matched by id, and those that only one side has are left alone. */
#pragma once

#include "join.h"

/* Takes over each triggered verdict that is better than its own, if the reproducer is there in `folder`. */
void result_adopt_verdicts(Result *result, const json_t *saved, const char *folder);

/* The same, and replaces the times, the counts, the other crashes and how near each target was. */
void result_restore(Result *result, const json_t *saved, const char *folder);
