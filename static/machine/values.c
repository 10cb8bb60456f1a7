#include "values.h"

#include "predicate.h"

/* Instructions that are searched. A compiler sets an argument close to its call. */
#define LOOK_BACK 16

#define KEPT_BY_CALLS (1U << REGISTER_RBX | 1U << REGISTER_RBP | 0xfU << (REGISTER_R8 + 4))

static bool is_copy(const Decoded *decoded)
{
	ZydisMnemonic name = decoded->is.mnemonic;

	return decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       (name == ZYDIS_MNEMONIC_MOV || name == ZYDIS_MNEMONIC_MOVZX || name == ZYDIS_MNEMONIC_MOVSX ||
		name == ZYDIS_MNEMONIC_MOVSXD);
}

/* A program that is not a PIE takes the address of a library's function as that of its PLT stub. */
static Value address_value(const Image *image, uint32_t address)
{
	const char *import = is_plt(image_section_at(image, address)) ? import_of_stub(image, address) : NULL;

	return (Value){ import ? VALUE_IMPORT : VALUE_ADDRESS, address, import, NULL };
}

static Value loaded_value(const Image *image, uint32_t address)
{
	const Pointer *slot = address ? image_pointer_at(image, address) : NULL;

	if (!slot || !g_str_has_prefix(image_section_at(image, address)->name, ".got"))
		return (Value){ .kind = VALUE_UNKNOWN };
	return slot->symbol ? (Value){ .kind = VALUE_IMPORT, .import = slot->symbol }
			    : address_value(image, slot->target);
}

Value value_made_by(const Code *code, const Instruction *instruction)
{
	const Value unknown = { .kind = VALUE_UNKNOWN };
	Decoded decoded;

	if (instruction->flow == FLOW_CALL)
		return (Value){ .kind = VALUE_RESULT, .call = instruction };
	if (!decode_fully(code->image, instruction->address, &decoded))
		return unknown;

	const ZydisDecodedOperand *to = &decoded.operands[0], *from = &decoded.operands[1];
	bool is_immediate = from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	switch (decoded.is.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		if (!is_immediate)
			return loaded_value(code->image, instruction->reference);
		return instruction->reference
			       ? address_value(code->image, instruction->reference)
			       : (Value){ .kind = VALUE_CONSTANT,
					  .number = sign_extend(from->imm.value.u, to->size / CHAR_BIT) };
	case ZYDIS_MNEMONIC_XOR:
		return from->type == ZYDIS_OPERAND_TYPE_REGISTER && from->reg.value == to->reg.value
			       ? (Value){ .kind = VALUE_CONSTANT }
			       : unknown;
	case ZYDIS_MNEMONIC_LEA:
		return from->mem.base == ZYDIS_REGISTER_RIP
			       ? address_value(code->image, instruction->reference)
			       : (Value){ .kind = VALUE_SUM, .number = from->mem.disp.value };
	case ZYDIS_MNEMONIC_ADD:
		return is_immediate ? (Value){ .kind = VALUE_SUM, .number = from->imm.value.s } : unknown;
	case ZYDIS_MNEMONIC_SUB:
		return is_immediate ? (Value){ .kind = VALUE_SUM, .number = -from->imm.value.s } : unknown;
	default:
		return unknown;
	}
}

Value value_before(const Code *code, const Instruction *instruction, Register name)
{
	const Instruction *at = instruction;
	Decoded decoded;

	while (instruction - at < LOOK_BACK && at > code_instruction(code, 0) && !at->is_jumped_to) {
		at--;
		if (at->flow == FLOW_CALL && name == REGISTER_RAX)
			return value_made_by(code, at);
		if (at->flow == FLOW_CALL ? !(KEPT_BY_CALLS >> name & 1) : at->flow > FLOW_BRANCH)
			break;
		if (!decode_fully(code->image, at->address, &decoded) || !(registers_written(&decoded) >> name & 1))
			continue;
		if (!is_copy(&decoded))
			return value_made_by(code, at);
		name = register_of(decoded.operands[1].reg.value);
	}
	return (Value){ .kind = VALUE_UNKNOWN };
}
