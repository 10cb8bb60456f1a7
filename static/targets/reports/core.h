/* Core files. */
#pragma once

#include "report.h"

bool is_core_file(const char *path);

/* The stack of the thread that crashed, as addresses. `program` must be the very build that dumped the core. */
Report *core_read(const char *path, const char *program, GError **error);
