/* The shared objects that a program loads. */
#pragma once

#include "errors.h"

/* Adds the paths of the libraries that the dynamic loader would load with a file. Runs none of their code. */
bool libraries_needed(const char *path, const char *cwd, char **environment, GPtrArray *paths, GError **error);

/* Adds the paths of what may be plug-ins built with ebfuzz-cc in a folder and a little below it. */
void libraries_near(const char *folder, GPtrArray *paths);
