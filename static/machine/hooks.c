#include "hooks.h"

static const char *const bounded_comparisons[] = { "memcmp", "bcmp", "__memcmpeq", "strncmp", "strncasecmp", NULL };
static const char *const string_comparisons[] = { "strcmp", "strcasecmp", "strcoll", "strstr", "strcasestr", NULL };

#define ARITHMETIC_FLAGS (ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF)

/* What the instructions between a comparison and its branch write. */
typedef struct {
	uint32_t registers; /* a bit for each Register */
	bool memory;
} Changes;

static Register register_of(ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (name == ZYDIS_REGISTER_RIP)
		return REGISTER_RIP;
	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? whole - ZYDIS_REGISTER_RAX : REGISTER_NONE;
}

static void note_changes(const Decoded *decoded, Changes *changes)
{
	for (unsigned i = 0; i < decoded->is.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			changes->memory = true;
		else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && register_of(operand->reg.value) < REGISTER_RIP)
			changes->registers |= 1u << register_of(operand->reg.value);
	}
}

static bool sets_flags(const Decoded *decoded)
{
	const ZydisAccessedFlags *flags = decoded->is.cpu_flags;

	return flags && (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & ARITHMETIC_FLAGS;
}

static Operand in_register(Register name)
{
	return (Operand){ .kind = OPERAND_REGISTER, .base = name, .index = REGISTER_NONE };
}

static Operand immediate(int64_t value)
{
	return (Operand){ .value = value, .kind = OPERAND_IMMEDIATE, .base = REGISTER_NONE, .index = REGISTER_NONE };
}

/* false if it cannot be read at the branch, which lies `gap` bytes after the comparison's end. */
static bool read_operand(const ZydisDecodedOperand *from, Changes changes, uint32_t gap, Operand *to)
{
	if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		*to = immediate(from->imm.value.s);
	} else if (from->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		if (from->reg.value >= ZYDIS_REGISTER_AH && from->reg.value <= ZYDIS_REGISTER_BH)
			return false;
		*to = in_register(register_of(from->reg.value));
	} else {
		if (changes.memory || from->mem.segment == ZYDIS_REGISTER_FS || from->mem.segment == ZYDIS_REGISTER_GS)
			return false;
		*to = (Operand){ .value = from->mem.disp.value - (from->mem.base == ZYDIS_REGISTER_RIP ? gap : 0),
				 .kind = OPERAND_MEMORY,
				 .base = register_of(from->mem.base),
				 .index = register_of(from->mem.index),
				 .scale = from->mem.scale };
	}
	return !(changes.registers & (1u << to->base | 1u << to->index));
}

static bool tests_for_zero(const Decoded *decoded)
{
	const ZydisDecodedOperand *operands = decoded->operands;

	return decoded->is.mnemonic == ZYDIS_MNEMONIC_TEST && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[0].reg.value == operands[1].reg.value;
}

/* Returns the width of the operands, or 0 if they cannot be had. */
static unsigned find_comparison(const Code *code, const Instruction *first, const Instruction *branch,
				Operand *operands)
{
	Changes changes = { 0 };
	Decoded decoded;

	for (const Instruction *at = branch; at-- > first && decode_fully(code->image, at->address, &decoded);) {
		if (!sets_flags(&decoded)) {
			note_changes(&decoded, &changes);
			continue;
		}

		uint32_t gap = branch->address - instruction_end(at);
		bool second =
			tests_for_zero(&decoded) || (decoded.is.mnemonic == ZYDIS_MNEMONIC_CMP &&
						     read_operand(&decoded.operands[1], changes, gap, &operands[1]));
		return second && read_operand(&decoded.operands[0], changes, gap, &operands[0])
			       ? decoded.operands[0].size / CHAR_BIT
			       : 0;
	}
	return 0;
}

static bool find_bytes(const char *callee, Operand *operands)
{
	bool bounded = g_strv_contains(bounded_comparisons, callee);

	operands[0] = in_register(REGISTER_RDI);
	operands[1] = in_register(REGISTER_RSI);
	if (bounded)
		operands[2] = in_register(REGISTER_RDX);
	return bounded || g_strv_contains(string_comparisons, callee);
}

void add_hook(Builder *builder, const Code *code, const Instruction *first, const Instruction *last)
{
	NodeId id = builder->tables[TABLE_NODES]->len - 1;
	Operand operands[HOOK_OPERANDS] = { immediate(0), immediate(0), immediate(0) };
	Hook hook = { .node = id, .location = last->location, .slots = builder_node(builder, id)->slots };

	if (last->condition != CONDITION_NONE && (hook.width = find_comparison(code, first, last, operands)))
		hook.kind = HOOK_COMPARE;
	else if (last->flow != FLOW_BRANCH && last->import && find_bytes(last->import, operands))
		hook.kind = HOOK_BYTES;
	else
		return;

	if (hook.kind == HOOK_COMPARE && operands[1].kind == OPERAND_IMMEDIATE) {
		uint64_t constant = operands[1].value & UINT64_MAX >> (64 - CHAR_BIT * hook.width);

		hook.constants = (Span){ builder->tables[TABLE_CONSTANTS]->len, 1 };
		g_array_append_val(builder->tables[TABLE_CONSTANTS], constant);
	}
	g_array_append_val(builder->tables[TABLE_HOOKS], hook);
	g_array_append_vals(builder->tables[TABLE_OPERANDS], operands, HOOK_OPERANDS);
	builder_node(builder, id)->hooks.count = 1;
}
