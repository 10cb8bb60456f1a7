/*
 * Where indirect jumps lead. A table is known by what it holds, not by the instructions that index it, which differ
 * with each compiler: it is data that a function names, and whose entries lead into that function.
 */
#include "code.h"
#include "predicate.h"

#include <string.h>

/* Instructions from a switch's bounds check to its jump. */
#define DISPATCH_LENGTH 12

#define JUMP_IF_AT_MOST 6
#define JUMP_IF_ABOVE 7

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
	ARRAY_FOR_EACH(Case, known, targets)
		if (known->table == table)
			return;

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
		g_array_append_vals(targets, &(Case){ .target = target, .table = table, .index = (at - table) / size },
				    1);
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
			g_array_append_vals(targets, &(Case){ .target = instruction->reference }, 1);
		read_table(code, part, instruction->reference, targets);
	}
}

static void add_cases(Code *code, const Part *part, const Instruction *jump)
{
	g_autoptr(GArray) targets = g_array_new(false, false, sizeof(Case));

	read_nearest_table(code, part, jump, targets);
	bool certain = targets->len;
	if (!certain)
		read_all_tables(code, part, targets);
	ARRAY_FOR_EACH(Case, each, targets) {
		each->address = jump->address;
		each->certain = certain;
	}
	g_array_append_vals(code->cases, targets->data, targets->len);
}

void find_cases(Code *code)
{
	ARRAY_FOR_EACH(Part, part, code->parts)
		PART_FOR_EACH(instruction, code, part)
	if (instruction->flow == FLOW_JUMP && is_indirect(instruction))
		add_cases(code, part, instruction);
}

/* The highest index that the `cmp` just before a branch allows, or -1. */
static int64_t bound_before(const Code *code, const Instruction *branch)
{
	Decoded decoded;

	for (const Instruction *at = branch; at > code_instruction(code, 0) && (--at)->flow == FLOW_NEXT &&
					     decode_fully(code->image, at->address, &decoded);)
		if (decoded.is.mnemonic == ZYDIS_MNEMONIC_CMP || decoded.is.mnemonic == ZYDIS_MNEMONIC_SUB)
			return decoded.operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE
				       ? (int64_t)(decoded.operands[1].imm.value.u & low_bits(decoded.operands[0].size))
				       : -1;
	return -1;
}

Switch switch_at(const Code *code, const Instruction *branch)
{
	Switch found = { instruction_end(branch), branch->target, { 0, 0 } };

	if (branch->condition == JUMP_IF_AT_MOST)
		found = (Switch){ found.otherwise, found.way, { 0, 0 } };
	else if (branch->condition != JUMP_IF_ABOVE)
		return found;

	const Instruction *jump = straight_end(code, found.way, DISPATCH_LENGTH);
	Span all = jump && jump->flow == FLOW_JUMP ? code_cases(code, jump) : (Span){ 0, 0 };
	int64_t bound = all.count ? bound_before(code, branch) : -1;
	uint32_t first = all.first;

	/* Where the jump may use any of its function's tables, it is the one whose size fits the bound. */
	SPAN_FOR_EACH(i, all) {
		const Case *each = &g_array_index(code->cases, Case, i);
		bool is_last = i + 1 == all.first + all.count || each[1].table != each->table;

		if (each->table && each->index == bound && (is_last || each->certain))
			found.cases = (Span){ first, i + 1 - first };
		if (is_last)
			first = i + 1;
	}
	return found;
}
