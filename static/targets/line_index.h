/* From a file and a line, as an analyser or a patch gives them, to code. */
#pragma once

#include "source.h"
#include "targets.h"

typedef struct LineIndex LineIndex;

/* All the findings are needed at once: the paths that agree in full show which partial ones are other files. */
LineIndex *line_index_new(const Source *source, const Findings *findings);
void line_index_free(LineIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineIndex, line_index_free)

/* Resolves a frame, and adds the nodes of its line to `nodes`. Returns its function, or NULL if it is not built. */
const SourceFunction *line_index_resolve(const LineIndex *index, TargetFrame *frame, GArray *nodes);

/* The same for the frame of a finding's own place, which may be in a macro or have been merged. Sets its origins. */
const SourceFunction *line_index_place(const LineIndex *index, Finding *finding, TargetFrame *frame, GArray *nodes,
				       Placement *placement);
