/* What the files that write SARIF share. */
#pragma once

#include "json.h"

/* Among the properties of a result that stands for a crash which the base does not have. */
#define NEW_CRASH_MARK "newCrash"

static inline json_t *sarif_driver(const json_t *run)
{
	return json_object_get(json_object_get(run, "tool"), "driver");
}

/* The one of `runs` with the same tool and category as `other`, or NULL. */
json_t *sarif_find_run(const json_t *runs, const json_t *other);

/* For an element of "crash_groups". */
void sarif_add_new_crash(json_t *sarif, const json_t *group);

/*
 * GitHub raises an alert for every result, whatever its kind, and refuses a file that is over its limits. This moves
 * what it must not see among the properties, and adds the new crashes of `result`.
 */
void sarif_fit_for_upload(json_t *sarif, const json_t *result);

/* Takes that back, for a file that is to be joined with others. */
void sarif_restore(json_t *sarif);
