/* Undoes what mail, logs, browsers and terminals do to a report, before any format reads it. */
#pragma once

#include "errors.h"

/* The parts of a file that may hold a report, in memory that does not grow with the file. */
typedef struct Excerpts Excerpts;

Excerpts *excerpts_open(const char *path, GError **error);
void excerpts_free(Excerpts *excerpts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Excerpts, excerpts_free)

/* The next part, which the caller may change until the next call. NULL at the end, or with `error` set. */
GString *excerpts_next(Excerpts *excerpts, GError **error);

/* Takes off prefixes, added line breaks and escapes, in whatever order they were put on. */
void unwrap(GString *text);
