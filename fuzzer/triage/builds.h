/* Notices that a file of the program has been built anew. */
#pragma once

#include "errors.h"

typedef struct Builds Builds;

/* Remembers the builds at these paths, which it borrows. */
Builds *builds_new(const GPtrArray *paths, GError **error);
void builds_free(Builds *builds);

/* Fails if a path now holds another build, or none. The same build, linked or copied again, passes. */
bool builds_check(Builds *builds, GError **error);
