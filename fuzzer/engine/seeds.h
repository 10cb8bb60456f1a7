/* Inputs in files. */
#pragma once

#include "errors.h"

/* Appends `path`, or the files at any depth below it in order of name. Hidden files and folders are left out. */
bool seeds_list(GPtrArray *paths, const char *path, GError **error);

GBytes *seed_read(const char *path, GError **error);
