/* The branches that a sanitizer has added. They are half of all in an ASan build, and tell nothing about the input. */
#include "code.h"

/* Instructions of one check, up to its branch or its call. */
#define CHECK_LENGTH 10

bool is_sanitizer_report(const Code *code, const Instruction *call)
{
	const Part *callee = call->flow == FLOW_CALL && call->target ? code_part_at(code, call->target) : NULL;
	const char *name = callee ? callee->symbol : call->import;

	return name && !g_str_has_suffix(name, "_noabort") &&
	       (g_str_has_prefix(name, "__asan_report_load") || g_str_has_prefix(name, "__asan_report_store") ||
		g_str_equal(name, "__stack_chk_fail"));
}

static uint32_t past_jump(const Code *code, uint32_t address)
{
	const Instruction *first = code_instruction_at(code, address);

	return first && first->flow == FLOW_JUMP && first->target ? first->target : address;
}

const Instruction *straight_end(const Code *code, uint32_t address, unsigned limit)
{
	const Instruction *at = code_instruction_at(code, past_jump(code, address));
	const Instruction *end = code_instruction(code, 0) + code->instructions->len;

	for (; at && at < end && limit--; at++)
		if (at->flow != FLOW_NEXT)
			return at;
	return NULL;
}

static uint32_t way_past_report(const Code *code, const Instruction *branch)
{
	const uint32_t ways[] = { branch->target, instruction_end(branch) };

	for (unsigned i = 0; i < 2; i++) {
		const Instruction *end = straight_end(code, ways[i], CHECK_LENGTH);

		if (end && is_sanitizer_report(code, end))
			return ways[!i];
	}
	return 0;
}

uint32_t way_past_check(const Code *code, const Instruction *branch)
{
	const uint32_t ways[] = { branch->target, instruction_end(branch) };

	if (branch->flow != FLOW_BRANCH)
		return 0;
	/* ASan first tests whether all eight bytes may be used, and only otherwise looks closer. */
	for (unsigned i = 0; i < 2; i++) {
		const Instruction *closer = straight_end(code, ways[i], CHECK_LENGTH);
		uint32_t passed = closer && closer->flow == FLOW_BRANCH ? way_past_report(code, closer) : 0;

		if (passed && past_jump(code, passed) == past_jump(code, ways[!i]))
			return ways[!i];
	}
	return way_past_report(code, branch);
}
