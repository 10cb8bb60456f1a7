/* The plan as data. `ebfuzz plan` prints this, or text made from it. docs/plan.md describes the fields. */
#pragma once

#include "fuzzer/campaign/load_plan.h"

json_t *plan_to_json(const Plan *plan);
