/* Compilers keep data out of x86-64 code, so one sweep decodes it. Each known start puts the sweep back in step. */
#include "code.h"

Instruction *code_instruction_at(const Code *code, uint64_t address)
{
	unsigned index = index_from_key(code->instructions, address);

	if (index == code->instructions->len || code_instruction(code, index)->address != address)
		return NULL;
	return code_instruction(code, index);
}

Part *code_part_at(const Code *code, uint64_t address)
{
	unsigned after = index_from_key(code->parts, address + 1);
	if (!after)
		return NULL;

	Part *part = &g_array_index(code->parts, Part, after - 1);
	const Instruction *last = code_instruction(code, part->instructions.first + part->instructions.count - 1);
	return address < instruction_end(last) ? part : NULL;
}

uint32_t code_object_end(const Code *code, uint32_t address)
{
	unsigned next = index_from_key(code->named, address + 1);
	uint32_t end = address + image_bytes(code->image, address).size;

	return next < code->named->len ? MIN(end, g_array_index(code->named, uint32_t, next)) : end;
}

Span code_cases(const Code *code, const Instruction *jump)
{
	unsigned first = index_from_key(code->cases, jump->address);

	return (Span){ first, index_from_key(code->cases, jump->address + 1) - first };
}

/* AddressRange, by address: the functions that .eh_frame and the symbols declare. */
static GArray *declared_ranges(const Code *code)
{
	GArray *ranges = g_array_copy(code->unwind->ranges);

	ARRAY_FOR_EACH(FunctionSymbol, symbol, code->image->symbols)
		g_array_append_vals(ranges, &(AddressRange){ symbol->address, symbol->address + symbol->size }, 1);
	sort_by_key(ranges);
	return ranges;
}

static void sweep(Code *code, const Section *section, const GArray *declared)
{
	uint32_t end = section->address + section->size;

	for (uint32_t address = section->address; address < end;) {
		unsigned next = index_from_key(declared, address + 1);
		uint32_t stop =
			next < declared->len ? MIN(end, g_array_index(declared, AddressRange, next).address) : end;

		while (address < stop) {
			Instruction instruction = decode(code->image, address);

			address = instruction_end(&instruction);
			if (address <= stop)
				g_array_append_val(code->instructions, instruction);
		}
		address = stop;
	}
}

static void find_named(Code *code)
{
	ARRAY_FOR_EACH(Instruction, instruction, code->instructions)
		if (instruction->reference)
			g_array_append_val(code->named, instruction->reference);
	ARRAY_FOR_EACH(Pointer, pointer, code->image->pointers)
		if (pointer->target)
			g_array_append_val(code->named, pointer->target);
	sort_by_key(code->named);
}

static bool is_declared(const GArray *declared, uint32_t address)
{
	unsigned after = index_from_key(declared, address + 1);

	return after && address < g_array_index(declared, AddressRange, after - 1).end;
}

static void mark_start(const Code *code, bool *starts, uint32_t address)
{
	const Instruction *instruction = code_instruction_at(code, address);

	if (instruction)
		starts[instruction - code_instruction(code, 0)] = true;
}

/* By instruction. In code that nothing declares, a function starts wherever something calls or points. */
static bool *find_starts(const Code *code, const GArray *declared)
{
	bool *starts = g_new0(bool, code->instructions->len);

	mark_start(code, starts, code->image->entry);
	ARRAY_FOR_EACH(Section, section, code->image->sections)
		mark_start(code, starts, section->address);
	ARRAY_FOR_EACH(AddressRange, range, declared) {
		mark_start(code, starts, range->address);
		if (!is_declared(declared, range->end))
			mark_start(code, starts, range->end);
	}
	ARRAY_FOR_EACH(Instruction, instruction, code->instructions)
		if (instruction->flow == FLOW_CALL && !is_declared(declared, instruction->target))
			mark_start(code, starts, instruction->target);
	ARRAY_FOR_EACH(uint32_t, address, code->named)
		if (!is_declared(declared, *address))
			mark_start(code, starts, *address);
	return starts;
}

static void add_part(Code *code, Span run, const GArray *declared)
{
	while (run.count && code_instruction(code, run.first)->padding &&
	       !is_declared(declared, code_instruction(code, run.first)->address))
		run = (Span){ run.first + 1, run.count - 1 };
	if (!run.count)
		return;

	const GArray *symbols = code->image->symbols;
	Part part = { .address = code_instruction(code, run.first)->address, .instructions = run };
	unsigned index = index_from_key(symbols, part.address);
	if (index < symbols->len && g_array_index(symbols, FunctionSymbol, index).address == part.address)
		part.symbol = g_array_index(symbols, FunctionSymbol, index).name;
	g_array_append_val(code->parts, part);
}

static void find_parts(Code *code, const GArray *declared)
{
	g_autofree bool *starts = find_starts(code, declared);

	for (unsigned first = 0, i = 1; i <= code->instructions->len; i++) {
		if (i < code->instructions->len && !starts[i])
			continue;
		add_part(code, (Span){ first, i - first }, declared);
		first = i;
	}
}

Code *code_read(const Image *image, uint32_t module)
{
	Code *code = g_new(Code, 1);

	*code = (Code){
		.image = image,
		.module = module,
		.unwind = unwind_read(image),
		.instructions = g_array_new(false, false, sizeof(Instruction)),
		.parts = g_array_new(false, false, sizeof(Part)),
		.named = numbers_new(),
		.cases = g_array_new(false, false, sizeof(Case)),
	};

	g_autoptr(GArray) declared = declared_ranges(code);
	uint32_t swept = 0;
	ARRAY_FOR_EACH(Section, section, image->sections) {
		if (!section->code || is_plt(section) || section->address < swept)
			continue;
		sweep(code, section, declared);
		swept = section->address + section->size;
	}
	find_named(code);
	find_parts(code, declared);
	find_cases(code);
	find_functions(code);
	return code;
}

void code_free(Code *code)
{
	unwind_free(code->unwind);
	g_array_unref(code->instructions);
	g_array_unref(code->parts);
	g_array_unref(code->named);
	g_array_unref(code->cases);
	g_free(code);
}
