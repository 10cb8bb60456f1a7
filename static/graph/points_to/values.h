/* Variables for the values of one unit. A value gets its constraints only if something uses its variable. */
#pragma once

#include "constraints.h"

/* A pointer's value, with the address arithmetic that is done on it just for one access. */
typedef struct {
	Variable base;
	Offset offset;
} Address;

Variable value_variable(Reader *reader, LLVMValueRef value);
Address value_address(Reader *reader, LLVMValueRef pointer);

Offset offset_add(Offset offset, int64_t addition);

/* Loads or stores a value word by word. */
void constrain_access(Reader *reader, ConstraintKind kind, LLVMValueRef pointer, LLVMValueRef value);
