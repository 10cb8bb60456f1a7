/* What a register holds at an instruction, as far as the straight code before it tells. */
#pragma once

#include "code.h"

typedef enum {
	VALUE_UNKNOWN,
	VALUE_CONSTANT,
	VALUE_ADDRESS, /* in the module */
	VALUE_IMPORT,  /* the address of a symbol */
	VALUE_RESULT,  /* of a call */
	VALUE_SUM,     /* of something unknown and `number` */
} ValueKind;

typedef struct {
	ValueKind kind;
	int64_t number;		 /* the constant, the address or the summand */
	const char *import;	 /* interned */
	const Instruction *call; /* for VALUE_RESULT */
} Value;

/* What an instruction puts into the register that it writes. */
Value value_made_by(const Code *code, const Instruction *instruction);

/* Follows copies between registers, and gives up at a place that a jump leads to. */
Value value_before(const Code *code, const Instruction *instruction, Register name);
