/* A campaign, from resolved targets to the output folder. */
#pragma once

#include "cli/aim.h"
#include "output/result.h"

#include <signal.h>

/*
 * Fuzzes until every target is triggered, the time is up or `stop` is set. `started` is when ebfuzz was, by
 * clock_now(). Even after an error the output folder holds all that was found.
 */
Result *campaign_run(const Aim *aim, double started, const volatile sig_atomic_t *stop, GError **error);
