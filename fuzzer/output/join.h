/* Makes one result of those of several jobs, shards or campaigns. It needs their JSON, and not the program. */
#pragma once

#include "files.h"
#include "json_text.h"
#include "result.h"

/* Reads a result.json, and checks its format and all that joining relies on. */
json_t *result_load(const char *path, GError **error);

/*
 * Adds `more` to `sum`, which starts as an empty object. Counts add up, the longer time stands, and each target gets
 * the better verdict. Members that it does not know are those of the first result, or of the target's best.
 */
void result_join(json_t *sum, const json_t *more);

/* Adds the results for targets that `sum` has none for. `sum` starts as an empty object. */
void sarif_join(json_t *sum, const json_t *more);

/* Gives each SARIF result the verdict that its target has in `result`, if that holds for its finding. */
void sarif_set_verdicts(json_t *sarif, const json_t *result);

/* An object with the elements of `list` under their "id". */
json_t *index_by_id(const json_t *list);

/* Of an element of "targets" in a result that result_load() has passed. */
Verdict verdict_of_json(const json_t *target);

/* The keys under which a target or a group of crashes may name a file of the output folder. It ends with NULL. */
extern const char *const input_keys[];

/* The input that is shown for a target that was missed, or NULL. */
const char *nearest_input_of(const json_t *target);

bool is_fragile(const json_t *target);

/* Of an element of "crash_groups". */
bool is_new_crash(const json_t *group);
