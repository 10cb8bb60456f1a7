/* Reading files that may be huge, endless or never written. docs/limits.md lists the limits. */
#pragma once

#include "errors.h"

/*
 * A descriptor to read `path` from, or -1. Refuses a file that is known to be over `limit` bytes, a device, and a named
 * pipe that nobody writes to. The size of a pipe is for the caller to count.
 */
int bounded_open(const char *path, size_t limit, GError **error);

/* The content as it is. It may be changed in place. */
GBytes *bounded_read(const char *path, size_t limit, GError **error);

/* Says that a file is over `limit` bytes, and returns false. */
bool fail_over_limit(GError **error, const char *name, size_t limit);
