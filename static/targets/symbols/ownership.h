/* Which frames are the program's own. */
#pragma once

#include "report.h"

/* Drops the frames that are not, which their neighbours can show too: a `main` below a fuzzer's driver. */
void frames_keep_program(GArray *frames);

/* Whether a module is the C or C++ library, a sanitizer or the like. false for NULL. */
bool module_is_system(const char *module);

/* The last part of a path, or NULL for NULL. */
const char *path_base(const char *path);
