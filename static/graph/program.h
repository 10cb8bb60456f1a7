/* The beginnings of a Program, for the ways to make one. */
#pragma once

#include "graph.h"

/* With no files. */
Program *program_new(void);

/* As program_find(), for any executable. Looks for no plug-ins. */
Program *program_with_libraries(const char *command, const char *cwd, char *const *environment, GError **error);
