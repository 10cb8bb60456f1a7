#include "decode.h"

/* Instructions that a PLT stub may take to reach its jump: endbr64 and a move can come first. */
#define STUB_LENGTH 3

#define PUSH_REGISTER 0x50

bool decode_fully(const Image *image, uint32_t address, Decoded *decoded)
{
	ByteRange bytes = image_bytes(image, address);
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return bytes.size &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes.data, bytes.size, &decoded->is, decoded->operands));
}

Register register_of(ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (name == ZYDIS_REGISTER_RIP)
		return REGISTER_RIP;
	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? whole - ZYDIS_REGISTER_RAX : REGISTER_NONE;
}

uint32_t registers_written(const Decoded *decoded)
{
	uint32_t written = 0;

	for (const ZydisDecodedOperand *operand = decoded->operands;
	     operand < decoded->operands + decoded->is.operand_count; operand++)
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    operand->type == ZYDIS_OPERAND_TYPE_REGISTER && register_of(operand->reg.value) < REGISTER_RIP)
			written |= 1U << register_of(operand->reg.value);
	return written;
}

bool is_plt(const Section *section)
{
	return section && (g_str_has_prefix(section->name, ".plt") || g_str_equal(section->name, ".iplt"));
}

static Flow flow_of(const ZydisDecodedInstruction *is)
{
	switch (is->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return is->mnemonic == ZYDIS_MNEMONIC_JMP ? FLOW_JUMP : FLOW_NEXT;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	default:
		return is->mnemonic == ZYDIS_MNEMONIC_UD2 || is->mnemonic == ZYDIS_MNEMONIC_HLT ? FLOW_STOP : FLOW_NEXT;
	}
}

/* jrcxz and loop are conditional too, but not on the flags alone. */
static uint8_t condition_of(const ZydisDecodedInstruction *is)
{
	unsigned row = is->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x70 : 0x80;

	return is->meta.category == ZYDIS_CATEGORY_COND_BR && (is->opcode & 0xf0) == row ? is->opcode & 0x0f
											 : CONDITION_NONE;
}

/* One place that the kernel refuses would fail the link that holds all the others. */
static bool is_probeable(const ZydisDecodedInstruction *is)
{
	for (unsigned i = 0; i < is->raw.prefix_count; i++) {
		uint8_t prefix = is->raw.prefixes[i].value;

		if (prefix == 0xf0 || prefix == 0x26 || prefix == 0x2e || prefix == 0x36 || prefix == 0x3e)
			return false;
	}
	return is->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && is->meta.category != ZYDIS_CATEGORY_INTERRUPT &&
	       is->meta.category != ZYDIS_CATEGORY_IO && is->meta.category != ZYDIS_CATEGORY_IOSTRINGOP &&
	       is->meta.category != ZYDIS_CATEGORY_SYSCALL && flow_of(is) != FLOW_STOP &&
	       !(is->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED);
}

static void read_operand(const Image *image, const Decoded *decoded, unsigned index, Instruction *instruction)
{
	const ZydisDecodedOperand *operand = &decoded->operands[index];
	uint64_t address = 0;

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
		instruction->target = instruction_end(instruction) + operand->imm.value.s;
	} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && image->fixed) {
		address = operand->imm.value.u;
	} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !instruction->padding) {
		bool on_stack = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
				operand->mem.base == ZYDIS_REGISTER_RSP;

		if (operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN && !on_stack)
			instruction->place |= PLACE_ACCESS;
		if (operand->mem.base == ZYDIS_REGISTER_RIP)
			address = instruction_end(instruction) + operand->mem.disp.value;
		else if (image->fixed)
			address = operand->mem.disp.value;
	}
	if (address && image_section_at(image, address))
		instruction->reference = address;
}

static Instruction decode_alone(const Image *image, uint32_t address)
{
	Instruction instruction = { .address = address,
				    .location = GRAPH_NONE,
				    .node = GRAPH_NONE,
				    .length = 1,
				    .flow = FLOW_STOP,
				    .condition = CONDITION_NONE };
	Decoded decoded;
	if (!decode_fully(image, address, &decoded))
		return instruction;

	const ZydisDecodedInstruction *is = &decoded.is;
	instruction.length = is->length;
	instruction.flow = flow_of(is);
	instruction.condition = condition_of(is);
	instruction.padding = is->mnemonic == ZYDIS_MNEMONIC_NOP || is->mnemonic == ZYDIS_MNEMONIC_INT3;
	instruction.probeable = is_probeable(is);
	for (unsigned i = 0; i < is->operand_count; i++)
		read_operand(image, &decoded, i, &instruction);
	instruction.emulated =
		instruction.flow == FLOW_BRANCH ? instruction.condition != CONDITION_NONE : instruction.target != 0;
	instruction.emulated |= is->mnemonic == ZYDIS_MNEMONIC_PUSH && (is->opcode & 0xf8) == PUSH_REGISTER;
	instruction.sets_result = instruction.flow == FLOW_CALL || registers_written(&decoded) >> REGISTER_RAX & 1;
	if (is->mnemonic == ZYDIS_MNEMONIC_DIV || is->mnemonic == ZYDIS_MNEMONIC_IDIV)
		instruction.place |= PLACE_ARITHMETIC;
	return instruction;
}

/* The symbol behind `jmp *slot(%rip)` or `call *slot(%rip)`. A variable that only starts out as one is not. */
static const char *import_through(const Image *image, const Instruction *instruction)
{
	const Pointer *slot = is_indirect(instruction) ? image_pointer_at(image, instruction->reference) : NULL;

	return slot && g_str_has_prefix(image_section_at(image, slot->address)->name, ".got") ? slot->symbol : NULL;
}

const char *import_of_stub(const Image *image, uint32_t address)
{
	for (unsigned i = 0; i < STUB_LENGTH; i++) {
		Instruction instruction = decode_alone(image, address);

		if (instruction.flow != FLOW_NEXT)
			return instruction.reference ? import_through(image, &instruction) : NULL;
		address = instruction_end(&instruction);
	}
	return NULL;
}

Instruction decode(const Image *image, uint32_t address)
{
	Instruction instruction = decode_alone(image, address);

	if (instruction.target && is_plt(image_section_at(image, instruction.target))) {
		instruction.import = import_of_stub(image, instruction.target);
		instruction.target = 0;
	} else if (instruction.reference) {
		instruction.import = import_through(image, &instruction);
	}
	return instruction;
}
