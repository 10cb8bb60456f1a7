/* A campaign, from resolved targets to the output folder. */
#pragma once

#include "job.h"
#include "output/result.h"

/*
 * Fuzzes until every target is triggered, the time is up or the job is told to stop. `started` is when ebfuzz was, by
 * clock_now(). Even after an error the output folder holds all that was found.
 */
Result *campaign_run(const Aim *aim, const Job *job, double started, GError **error);
