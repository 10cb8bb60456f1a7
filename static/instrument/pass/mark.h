/* The parts of pass_mark(). */
#pragma once

#include "graph.h"
#include "ir.h"

/* The assembler's name for the start of this object's record in UNITS_SECTION. */
#define UNIT_LABEL ".Lebfuzz_unit"

#define HOOK_OPERANDS_MAX 3

typedef struct {
	LLVMContextRef context;
	LLVMBuilderRef builder;
	LLVMValueRef node_marker, hook_marker;
	uint32_t count;
} Marker;

void mark_hook(Marker *marker, LLVMValueRef before, HookKind kind, const LLVMValueRef *operands, unsigned count);

/* Marks whichever operands of the instruction are worth a hook. */
void mark_hooks_of(Marker *marker, LLVMValueRef instruction);

/* Adds the module's record in UNITS_SECTION. */
void embed_unit(LLVMModuleRef module);
