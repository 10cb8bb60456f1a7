/* What the readers need of a Symbolizer beyond report.h. */
#pragma once

#include "debug_file.h"

/* The file that a frame's module is, or NULL if none is at hand or its build id is another. */
DebugFile *symbolizer_find_file(Symbolizer *symbolizer, const Frame *frame);

/* A module whose addresses report_symbolize() took on trust, with no build id or name to check. NULL if none. */
const char *symbolizer_unverified(const Symbolizer *symbolizer);

/* debug_file_lookup() for a frame's module and offset. */
const GArray *symbolizer_lookup(Symbolizer *symbolizer, const Frame *frame);
