/* A module's instructions, divided into functions. */
#pragma once

#include "decode.h"
#include "static/graph/builder.h"
#include "unwind.h"

/* An unbroken run of one function's code. The compiler may move the unlikely blocks to a cold part of their own. */
typedef struct Part {
	uint32_t address;
	Span instructions;
	const char *symbol;	  /* interned, or NULL */
	struct Part *head, *next; /* the part with the function's entry, and the function's next part */
	bool called, address_taken;
	bool returns;	     /* of a head: the function may */
	FunctionId function; /* of a head, once it is in the graph */
} Part;

/* A way from an indirect jump to a place in its function. */
typedef struct {
	uint32_t address, target;
	uint32_t table, index; /* of the entry that holds it; both are 0 for a label */
	bool certain;	       /* the jump was seen to use the table, so it is no tail call */
} Case;

typedef struct {
	const Image *image;
	uint32_t module;
	Unwind *unwind;
	/* All by address. */
	GArray *instructions; /* Instruction */
	GArray *parts;	      /* Part */
	GArray *named;	      /* uint32_t: each address that an instruction or a pointer names */
	GArray *cases;	      /* Case */
} Code;

Code *code_read(const Image *image, uint32_t module);
void code_free(Code *code);

/* The instruction that starts at an address, and the part that holds one. NULL if there is none. */
Instruction *code_instruction_at(const Code *code, uint64_t address);
Part *code_part_at(const Code *code, uint64_t address);

/* Where the data at an address ends, at the latest: at the next that is named, or with its section. */
uint32_t code_object_end(const Code *code, uint32_t address);

/* Case: the elements of `cases` for one jump. */
Span code_cases(const Code *code, const Instruction *jump);

static inline Instruction *code_instruction(const Code *code, unsigned index)
{
	return &g_array_index(code->instructions, Instruction, index);
}

#define PART_FOR_EACH(instruction, code, part)                                              \
	for (Instruction *instruction = code_instruction(code, (part)->instructions.first), \
			 *instruction##_end_ = instruction + (part)->instructions.count;    \
	     instruction < instruction##_end_; instruction++)

/* jump_tables.c: fills in `cases`. */
void find_cases(Code *code);

/* The bounds check before a jump through a table. */
typedef struct {
	uint32_t way, otherwise; /* toward the jump, and for values that the table lacks */
	Span cases;		 /* in `cases`, by their index; empty if the branch is no such check */
} Switch;

Switch switch_at(const Code *code, const Instruction *branch);

/* checks.c: whether it calls a function that reports a sanitizer's fault, and never returns. */
bool is_sanitizer_report(const Code *code, const Instruction *call);

/* Where a sanitizer's check goes on if all is well, or 0 if the instruction is no such branch. */
uint32_t way_past_check(const Code *code, const Instruction *branch);

/* The first branch, jump, call or return among so many instructions from an address, or NULL. */
const Instruction *straight_end(const Code *code, uint32_t address, unsigned limit);

/* functions.c: joins the parts into functions, and finds those that return. */
void find_functions(Code *code);

/* Whether a jump or branch may go to the start of a function, which then takes over the frame. */
bool is_tail_call(const Code *code, const Instruction *jump);

/* lines.c: gives each instruction that DWARF knows its location. */
void read_lines(Builder *builder, Code *code);

/* tokens.c: adds the strings that a function uses. */
void add_tokens(Builder *builder, const Code *code, const Part *head);
