/* Two parts are one function if control passes between them other than by a call or a tail call. */
#include "code.h"

#include <string.h>

static Part *head_of(Part *part)
{
	while (part->head != part)
		part = part->head;
	return part;
}

static bool is_cold(const Code *code, const Part *part)
{
	return (part->symbol && strstr(part->symbol, ".cold")) || unwind_has_frame(code->unwind, part->address);
}

/* How sure it is that a function starts with the part. */
static int entry_rank(const Code *code, const Part *part)
{
	return is_cold(code, part) ? 0 : 1 + part->address_taken + (part->symbol != NULL) + 2 * part->called;
}

static void join(const Code *code, uint32_t from, uint32_t to)
{
	Part *source = code_part_at(code, from), *target = code_part_at(code, to);

	if (!source || !target || source == target)
		return;
	source = head_of(source);
	target = head_of(target);
	if (entry_rank(code, target) > entry_rank(code, source))
		source->head = target;
	else
		target->head = source;
}

static void join_by_jump(const Code *code, const Part *part, const Instruction *jump)
{
	const Part *target = code_part_at(code, jump->target);

	if (target && target != part &&
	    (target->address != jump->target || is_cold(code, target) || unwind_has_frame(code->unwind, jump->address)))
		join(code, jump->address, jump->target);
}

static void mark_uses(const Code *code)
{
	Part *part;

	ARRAY_FOR_EACH(Instruction, instruction, code->instructions)
		if (instruction->flow == FLOW_CALL && (part = code_part_at(code, instruction->target)))
			part->called = true;
	ARRAY_FOR_EACH(uint32_t, address, code->named)
		if ((part = code_part_at(code, *address)) && part->address == *address)
			part->address_taken = true;
}

bool is_tail_call(const Code *code, const Instruction *jump)
{
	if (jump->flow != FLOW_JUMP && jump->flow != FLOW_BRANCH)
		return false;
	if (is_indirect(jump)) {
		Span cases = code_cases(code, jump);

		return !cases.count || (!g_array_index(code->cases, Case, cases.first).certain &&
					!unwind_has_frame(code->unwind, jump->address));
	}

	const Part *target = code_part_at(code, jump->target);
	return !target || target->head != code_part_at(code, jump->address)->head;
}

/* Hand-written code may also run off its end into the next function. */
static bool may_return(const Code *code, const Part *part)
{
	Flow last = FLOW_STOP;

	PART_FOR_EACH(instruction, code, part)
	{
		if (instruction->flow == FLOW_RETURN || is_tail_call(code, instruction))
			return true;
		last = instruction->padding ? last : instruction->flow;
	}
	return last == FLOW_NEXT || last == FLOW_BRANCH;
}

void find_functions(Code *code)
{
	mark_uses(code);
	ARRAY_FOR_EACH(Part, part, code->parts)
		part->head = part;
	ARRAY_FOR_EACH(Part, part, code->parts)
		PART_FOR_EACH(instruction, code, part)
	if (instruction->target && instruction->flow != FLOW_CALL)
		join_by_jump(code, part, instruction);
	ARRAY_FOR_EACH(Case, each, code->cases)
		join(code, each->address, each->target);
	ARRAY_FOR_EACH(Landing, landing, code->unwind->landings)
		join(code, landing->address, landing->pad);
	ARRAY_FOR_EACH(Part, part, code->parts) {
		part->head = head_of(part);
		if (part->head != part) {
			part->next = part->head->next;
			part->head->next = part;
		}
	}
	ARRAY_FOR_EACH(Part, part, code->parts)
		part->head->returns |= may_return(code, part);
}
