/* The inputs that once showed a bug, for `ebfuzz verify`. */
#pragma once

#include "fuzzer/config/campaign_plan.h"
#include "json.h"

typedef struct {
	char *path;
	json_t *needs; /* as in result.json, or NULL */
} Witness;

/* The files and folders that are named, or with none those of the campaign in the output folder. Never empty. */
GArray *witnesses_find(const Plan *plan, char *const *named, GError **error);
