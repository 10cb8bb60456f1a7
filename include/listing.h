/* Lines of the program's source, for showing beside its frames. */
#pragma once

#include <glib.h>

typedef struct Listing Listing;

/* `folder` is where files are looked for that have moved since the build. It may be NULL. */
Listing *listing_new(const char *folder);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* A line as UTF-8, which `listing` owns; NULL if the file or the line is not there. */
const char *listing_line(Listing *listing, const char *file, unsigned line);

/* The shortest of `path` itself and its rest below `folder` or the current folder. Points into `path`. */
const char *path_shorten(const char *path, const char *folder);
