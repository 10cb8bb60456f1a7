/* Makes one output folder of several, with copies of the inputs that their results name. */
#pragma once

#include "join.h"

/* `names` is NULL-terminated. Returns what it wrote as result.json. */
json_t *outputs_merge(char *const *names, const char *destination, GError **error);
