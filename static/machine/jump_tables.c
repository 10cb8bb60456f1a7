/*
 * Where indirect jumps lead. A table is known by what it holds, not by the instructions that index it, which differ
 * with each compiler: it is data that a function names, and whose entries lead into that function.
 */
#include "code.h"

#include <string.h>

/* Whether a jump in `part` can mean the address: a place in the part itself, or in what may be its cold part. */
static bool may_be_case(const Code *code, const Part *part, uint32_t address)
{
	const Part *holder = code_instruction_at(code, address) ? code_part_at(code, address) : NULL;

	if (!holder)
		return false;
	if (holder->address != address)
		return true;
	return holder != part &&
	       (unwind_has_frame(code->unwind, address) || (holder->symbol && strstr(holder->symbol, ".cold")));
}

/* Entries are addresses, as for a computed goto, or else 32-bit offsets from the table. */
static void read_table(const Code *code, const Part *part, uint32_t table, GArray *targets)
{
	const Section *section = table ? image_section_at(code->image, table) : NULL;
	if (!section || section->code)
		return;

	bool absolute = image_pointer_at(code->image, table), leads_here = false;
	unsigned size = absolute ? sizeof(uint64_t) : sizeof(uint32_t), before = targets->len;
	for (uint64_t at = table, end = code_object_end(code, table); at + size <= end; at += size) {
		const Pointer *pointer = absolute ? image_pointer_at(code->image, at) : NULL;
		uint32_t offset;

		memcpy(&offset, section->bytes + (at - section->address), sizeof(offset));

		uint32_t target = pointer ? pointer->target : table + offset;
		/* A case that cannot happen may point at the function's end, and that does not end the table. */
		if (!image_section_at(code->image, target) || !image_section_at(code->image, target)->code)
			break;
		if (!may_be_case(code, part, target))
			continue;
		leads_here |= code_part_at(code, target) == part;
		g_array_append_val(targets, target);
	}
	if (!leads_here)
		g_array_set_size(targets, before);
}

/* Looks in the straight code that ends with the jump. */
static void read_nearest_table(const Code *code, const Part *part, const Instruction *jump, GArray *targets)
{
	const Instruction *first = code_instruction(code, part->instructions.first);

	for (const Instruction *at = jump; at >= first && (at == jump || at->flow == FLOW_NEXT); at--)
		read_table(code, part, at->reference, targets);
}

/* For a jump whose table was loaded earlier, as before a loop: every table and label that its part names. */
static void read_all_tables(const Code *code, const Part *part, GArray *targets)
{
	PART_FOR_EACH(instruction, code, part)
	{
		if (instruction->reference != part->address && code_part_at(code, instruction->reference) == part)
			g_array_append_val(targets, instruction->reference);
		read_table(code, part, instruction->reference, targets);
	}
}

static void add_cases(Code *code, const Part *part, const Instruction *jump)
{
	g_autoptr(GArray) targets = numbers_new();

	read_nearest_table(code, part, jump, targets);
	bool certain = targets->len;
	if (!certain)
		read_all_tables(code, part, targets);
	ARRAY_FOR_EACH(uint32_t, target, targets)
		g_array_append_vals(code->cases, &(Case){ jump->address, *target, certain }, 1);
}

void find_cases(Code *code)
{
	ARRAY_FOR_EACH(Part, part, code->parts)
		PART_FOR_EACH(instruction, code, part)
	if (instruction->flow == FLOW_JUMP && is_indirect(instruction))
		add_cases(code, part, instruction);
}
