/*
 * Andersen's points-to analysis: inclusion-based, blind to flow and context, with a heap object for each allocating
 * call and a cell for each word of an object. It exists to tell which functions a call through a pointer may enter.
 */
#pragma once

#include "static/graph/reader.h"

PointsTo *points_to_new(void);
void points_to_free(PointsTo *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PointsTo, points_to_free)

/* Functions must come in the order of the builder's bodies, so that bodies and calls have the same indexes in both. */
void points_to_read_function(Reader *reader, LLVMValueRef function);
void points_to_read_globals(Reader *reader, LLVMModuleRef module);

/* Once the symbols are classified. False if it ran out of time or memory, and then it has no answers. */
bool points_to_solve(PointsTo *analysis, const Builder *builder);

/*
 * Symbol: the functions in the pointer that a call goes through, or passes as a callback, whatever their types.
 * `unknown` tells whether the pointer may also have come from outside code.
 */
GPtrArray *points_to_targets(const PointsTo *analysis, uint32_t call, bool *unknown);

/* Whether outside code can get hold of the symbol's address. */
bool points_to_escapes(const PointsTo *analysis, const Symbol *symbol);
