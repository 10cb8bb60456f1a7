/* A job's course, for the report's plots: a line of JSON for each sample, and for each change of the schedule. */
#pragma once

#include "status.h"

typedef struct History History;

History *history_new(size_t target_count);
void history_free(History *history);

bool history_wants_sample(const History *history, double now);
void history_add_sample(History *history, const Status *status);

/* Notes the targets whose phase is not what it last was. */
void history_add_schedule(History *history, const Result *result, const TargetSchedule *schedule, double now);

/* The lines since the last call, for the caller to append to the file and free. */
char *history_take(History *history);
