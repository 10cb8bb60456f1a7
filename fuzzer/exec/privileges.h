#pragma once

#include "fuzzer/cli/config.h"

/*
 * Gets the right to make sandboxes, in a user namespace if there is no other way, and settles `tracker = auto`.
 * Call while the process has only one thread.
 */
bool privileges_settle(Config *config, GError **error);
