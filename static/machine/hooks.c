#include "hooks.h"

#include "predicate.h"
#include "values.h"

static const char *const bounded_comparisons[] = { "memcmp", "bcmp", "__memcmpeq", "strncmp", "strncasecmp", NULL };
static const char *const string_comparisons[] = { "strcmp", "strcasecmp", "strcoll", "strstr", "strcasestr", NULL };

#define ARITHMETIC_FLAGS (ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF)

/* What the instructions between a comparison and its branch write. */
typedef struct {
	uint32_t registers; /* a bit for each Register */
	bool memory;
} Changes;

static void note_changes(const Decoded *decoded, Changes *changes)
{
	changes->registers |= registers_written(decoded);
	for (unsigned i = 0; i < decoded->is.operand_count; i++)
		changes->memory |= decoded->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
				   decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY;
}

/* When a jump with this condition is taken after a `cmp`. 0 for those on overflow and parity. */
static Predicate predicate_of_condition(uint8_t condition)
{
	static const Predicate of_even[8] = {
		[1] = PREDICATE_LESS,
		[2] = PREDICATE_EQUAL,
		[3] = PREDICATE_LESS | PREDICATE_EQUAL,
		[4] = PREDICATE_LESS | PREDICATE_SIGNED,
		[6] = PREDICATE_LESS | PREDICATE_SIGNED,
		[7] = PREDICATE_LESS | PREDICATE_EQUAL | PREDICATE_SIGNED,
	};
	Predicate predicate = condition == CONDITION_NONE ? 0 : of_even[condition / 2];

	return predicate && condition % 2 ? predicate_negate(predicate) : predicate;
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

/* Turns an instruction that sets the flags into the two operands that it compares, and a mask for the first. */
static bool read_comparison(const Decoded *decoded, Changes changes, uint32_t gap, Predicate predicate,
			    Operand *operands)
{
	const ZydisDecodedOperand *left = &decoded->operands[0], *right = &decoded->operands[1];
	bool is_register = left->type == ZYDIS_OPERAND_TYPE_REGISTER && register_of(left->reg.value) < REGISTER_RIP;

	if (!(is_register || left->type == ZYDIS_OPERAND_TYPE_MEMORY) ||
	    !read_operand(left, changes, gap, &operands[0]))
		return false;
	operands[2] = immediate(-1);
	switch (decoded->is.mnemonic) {
	case ZYDIS_MNEMONIC_CMP:
		return read_operand(right, changes, gap, &operands[1]);
	case ZYDIS_MNEMONIC_TEST:
		return read_operand(right, changes, gap, &operands[2]);
	case ZYDIS_MNEMONIC_SUB:
		if (!is_register || right->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return !predicate_is_bound(predicate);
		/* The register holds the difference by now. */
		operands[1] = immediate(operands[0].value = right->imm.value.s);
		return true;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_XOR:
	case ZYDIS_MNEMONIC_DEC:
		return !predicate_is_bound(predicate);
	default:
		return false;
	}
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
		return read_comparison(&decoded, changes, gap, predicate_of_condition(branch->condition), operands)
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

static void add_constant(Builder *builder, Hook *hook, uint64_t constant)
{
	constant &= low_bits(CHAR_BIT * hook->width);
	g_array_append_val(builder->tables[TABLE_CONSTANTS], constant);
	hook->constants.count++;
}

/* A table starts at the lowest case. Adding that back gives the value that the source tests, and the input holds. */
static void add_cases(Builder *builder, const Code *code, const Instruction *branch, Hook *hook, Operand *operand)
{
	Switch table = switch_at(code, branch);
	Value index = table.cases.count && operand->kind == OPERAND_REGISTER && !operand->value
			      ? value_before(code, branch, operand->base)
			      : (Value){ 0 };
	int64_t lowest = index.kind == VALUE_SUM ? -index.number : 0;

	SPAN_FOR_EACH(i, table.cases) {
		const Case *each = &g_array_index(code->cases, Case, i);

		if (each->target != table.otherwise)
			add_constant(builder, hook, lowest + each->index);
	}
	if (!hook->constants.count)
		return;
	hook->kind = HOOK_SWITCH;
	operand->value += lowest;
}

void add_hook(Builder *builder, const Code *code, const Instruction *first, const Instruction *last)
{
	NodeId id = builder->tables[TABLE_NODES]->len - 1;
	Operand operands[HOOK_OPERANDS] = { immediate(0), immediate(0), immediate(0) };
	Hook hook = { .node = id,
		      .location = last->location,
		      .meaning = predicate_of_condition(last->condition),
		      .constants = { builder->tables[TABLE_CONSTANTS]->len, 0 },
		      .slots = builder_node(builder, id)->slots };

	if (hook.meaning && !way_past_check(code, last) && (hook.width = find_comparison(code, first, last, operands)))
		hook.kind = HOOK_COMPARE;
	else if (last->flow != FLOW_BRANCH && last->import && find_bytes(last->import, operands))
		hook.kind = HOOK_BYTES;
	else
		return;

	if (hook.kind == HOOK_COMPARE && operands[1].kind == OPERAND_IMMEDIATE)
		add_cases(builder, code, last, &hook, &operands[0]);
	if (hook.kind == HOOK_COMPARE && operands[1].kind == OPERAND_IMMEDIATE)
		add_constant(builder, &hook, operands[1].value);
	g_array_append_val(builder->tables[TABLE_HOOKS], hook);
	g_array_append_vals(builder->tables[TABLE_OPERANDS], operands, HOOK_OPERANDS);
	builder_node(builder, id)->hooks.count = 1;
}
