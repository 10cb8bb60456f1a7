/* One instruction, cut down to what the graph needs of it. */
#pragma once

#include "image.h"
#include "machine.h"

#include <Zydis/Zydis.h>

typedef enum {
	FLOW_NEXT,
	FLOW_BRANCH,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_STOP, /* a trap, or bytes that are no instruction */
} Flow;

#define CONDITION_NONE 0xff

typedef struct {
	uint32_t address;
	uint32_t target;    /* of a direct jump or call within the module, or 0 */
	uint32_t reference; /* any other address that it names, or 0 */
	LocationId location;
	NodeId node;	    /* that holds it, or GRAPH_NONE */
	const char *import; /* interned: the symbol that it calls or jumps to through the PLT or the GOT */
	uint8_t length, flow;
	uint8_t condition; /* as in Probe, or CONDITION_NONE */
	uint8_t place;	   /* PlaceFlags */
	bool padding : 1, probeable : 1, emulated : 1;
	bool sets_result : 1; /* it writes rax, or calls */
	bool starts_block : 1, is_jumped_to : 1;
} Instruction;

typedef struct {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

bool decode_fully(const Image *image, uint32_t address, Decoded *decoded);
Instruction decode(const Image *image, uint32_t address);

/* The whole register that a name is part of, or REGISTER_NONE if it is not a general one. */
Register register_of(ZydisRegister name);

/* A bit for each Register that the instruction writes. */
uint32_t registers_written(const Decoded *decoded);

/* Whether a section holds only stubs that lead to other modules. */
bool is_plt(const Section *section);

/* The interned symbol that the stub at an address leads to, or NULL. */
const char *import_of_stub(const Image *image, uint32_t address);

static inline uint32_t instruction_end(const Instruction *instruction)
{
	return instruction->address + instruction->length;
}

static inline bool is_indirect(const Instruction *instruction)
{
	return (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL) && !instruction->target &&
	       !instruction->import;
}
