/* Lines of the program's source, for showing beside its frames. */
#pragma once

#include <glib.h>

typedef struct Sources Sources;

/* `folder` is where files are looked for that have moved since the build. It may be NULL. */
Sources *sources_new(const char *folder);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

/* A line as UTF-8, which `sources` owns; NULL if the file or the line is not there. */
const char *sources_line(Sources *sources, const char *file, unsigned line);

/* The shortest of `path` itself and its rest below `folder` or the current folder. Points into `path`. */
const char *path_shorten(const char *path, const char *folder);
