/* Cuts each function into nodes, and joins them by control flow. */
#include "blocks.h"

#include "report.h"
#include "values.h"

static const char *const never_return[] = {
	"abort",
	"exit",
	"_exit",
	"_Exit",
	"quick_exit",
	"err",
	"errx",
	"verr",
	"verrx",
	"pthread_exit",
	"longjmp",
	"_longjmp",
	"siglongjmp",
	"__longjmp_chk",
	"__assert_fail",
	"__stack_chk_fail",
	"__chk_fail",
	"__cxa_throw",
	"__cxa_rethrow",
	"_Unwind_Resume",
	"_ZSt9terminatev",
	NULL,
};
static const char *const return_twice[] = { "setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "getcontext", NULL };

typedef struct {
	NodeId node;
	const Instruction *first, *last;
	bool entered; /* some edge leads to it */
} Block;

/* One function in the making. */
typedef struct {
	Builder *builder;
	const Code *code;
	GArray *calls;
	GArray *blocks; /* Block, in the order of their nodes */
} Cutter;

static bool is_among(const char *const *names, const char *import)
{
	return import && g_strv_contains(names, import);
}

static bool goes_on(const Code *code, const Instruction *instruction)
{
	if (instruction->flow != FLOW_CALL)
		return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH;

	const Part *callee = code_part_at(code, instruction->target);
	if (is_sanitizer_report(code, instruction))
		return false;
	return callee ? callee->head->returns : !is_among(never_return, instruction->import);
}

static void mark_block(const Code *code, uint32_t address, bool is_jumped_to)
{
	Instruction *instruction = code_instruction_at(code, address);

	if (!instruction)
		return;
	instruction->starts_block = true;
	instruction->is_jumped_to |= is_jumped_to;
}

static void mark_blocks(const Code *code)
{
	ARRAY_FOR_EACH(Part, part, code->parts)
		mark_block(code, part->address, true);
	ARRAY_FOR_EACH(Case, each, code->cases)
		mark_block(code, each->target, true);
	ARRAY_FOR_EACH(Landing, landing, code->unwind->landings)
		mark_block(code, landing->pad, true);
	ARRAY_FOR_EACH(Instruction, instruction, code->instructions) {
		if (instruction->target)
			mark_block(code, instruction->target, true);
		if (instruction->flow == FLOW_BRANCH || is_among(return_twice, instruction->import) ||
		    (instruction->flow == FLOW_CALL && unwind_landing_pad(code->unwind, instruction->address)))
			mark_block(code, instruction_end(instruction), false);
	}
}

/* Every module's start-up and exit code calls a weak symbol through a register. Without the symbol that holds 0. */
static void resolve_register_calls(const Code *code)
{
	Decoded decoded;

	ARRAY_FOR_EACH(Instruction, instruction, code->instructions) {
		if (!is_indirect(instruction) || !decode_fully(code->image, instruction->address, &decoded) ||
		    decoded.operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;

		Value callee = value_before(code, instruction, register_of(decoded.operands[0].reg.value));
		instruction->import = callee.import;
		if (callee.kind == VALUE_CONSTANT && !callee.number)
			instruction->flow = FLOW_STOP;
	}
}

static void cut_part(Cutter *cutter, const Part *part)
{
	Instruction *first = code_instruction(cutter->code, part->instructions.first);
	const Instruction *end = first + part->instructions.count;

	for (bool reached = true; first < end; first++) {
		if (!reached && first->padding && !first->starts_block)
			continue;

		Instruction *last = first;
		while (last->flow == FLOW_NEXT && last + 1 < end && !last[1].starts_block)
			last++;
		first->starts_block |= !reached;

		Block block = { add_node(cutter->builder, cutter->code, first, last), first, last, false };
		for (Instruction *at = first; at <= last; at++)
			at->node = block.node;
		g_array_append_val(cutter->blocks, block);
		reached = goes_on(cutter->code, last);
		first = last;
	}
}

/* Returns the node that starts at the address, or GRAPH_NONE if this function has none. */
static NodeId flow_to(const Cutter *cutter, const Block *from, uint32_t address)
{
	const Instruction *instruction = code_instruction_at(cutter->code, address);
	NodeId entry = g_array_index(cutter->blocks, Block, 0).node;
	NodeId to = instruction ? instruction->node : GRAPH_NONE;

	if (to == GRAPH_NONE || to < entry)
		return GRAPH_NONE;
	add_edge(cutter->builder->flow_edges, from->node, to);
	g_array_index(cutter->blocks, Block, to - entry).entered = true;
	return to;
}

static void add_call(const Cutter *cutter, const Block *block, uint32_t target, const char *import)
{
	builder_node(cutter->builder, block->node)->flags |= NODE_CALLS;
	g_array_append_vals(cutter->calls, &(CallSite){ block->node, cutter->code, block->last, target, import }, 1);
}

static void link_cases(const Cutter *cutter, const Block *from)
{
	const Code *code = cutter->code;
	Span cases = code_cases(code, from->last);

	SPAN_FOR_EACH(i, cases)
		flow_to(cutter, from, g_array_index(code->cases, Case, i).target);
	/* With its frame still there it stays in the function, by a table of some form that is not known. */
	if (!cases.count && unwind_has_frame(code->unwind, from->last->address))
		ARRAY_FOR_EACH(Block, block, cutter->blocks)
			flow_to(cutter, from, block->first->address);
}

static void link_block(const Cutter *cutter, const Block *block)
{
	const Code *code = cutter->code;
	const Instruction *last = block->last;
	NodeId taken = GRAPH_NONE,
	       next = goes_on(code, last) ? flow_to(cutter, block, instruction_end(last)) : GRAPH_NONE;

	if (builder_node(cutter->builder, block->node)->flags & NODE_CALLS)
		add_call(cutter, block, last->target, last->import);
	else if (last->target)
		taken = flow_to(cutter, block, last->target);
	if (next == GRAPH_NONE && last->flow == FLOW_NEXT && !last->padding &&
	    code_part_at(code, instruction_end(last)))
		add_call(cutter, block, instruction_end(last), NULL);
	if (last->flow == FLOW_CALL)
		flow_to(cutter, block, unwind_landing_pad(code->unwind, last->address));
	if (last->flow == FLOW_JUMP && is_indirect(last))
		link_cases(cutter, block);

	uint32_t passed = way_past_check(code, last);
	Probe *probes = &g_array_index(cutter->builder->tables[TABLE_PROBES], Probe, block->node * PROBES_PER_NODE);
	for (Probe *probe = probes; probe < probes + PROBES_PER_NODE; probe++) {
		if (probe->kind == PROBE_BRANCH) {
			probe->taken = taken;
			probe->not_taken = next;
			probe->passed = !passed ? GRAPH_NONE : passed == last->target ? taken : next;
		}
	}
}

static void link_long_jumps(const Cutter *cutter)
{
	ARRAY_FOR_EACH(Block, saver, cutter->blocks)
		if (is_among(return_twice, saver->last->import))
			ARRAY_FOR_EACH(Block, block, cutter->blocks)
				if (block->last->flow == FLOW_CALL)
					flow_to(cutter, block, instruction_end(saver->last));
}

/* Code with no way in shows that one was missed: by an indirect jump, past a call, or through a second entry. */
static void link_orphan(const Cutter *cutter, const Block *orphan)
{
	ARRAY_FOR_EACH(Block, block, cutter->blocks)
		if (block->last->flow == FLOW_JUMP && is_indirect(block->last))
			flow_to(cutter, block, orphan->first->address);
	if (orphan[-1].last->flow == FLOW_CALL)
		flow_to(cutter, orphan - 1, orphan->first->address);
	if (!orphan->entered)
		flow_to(cutter, &g_array_index(cutter->blocks, Block, 0), orphan->first->address);
}

/* The function as DWARF has it, or else by its symbol, or else by its address. */
static Location identify(Builder *builder, const Code *code, const Part *head)
{
	const GArray *locations = builder->tables[TABLE_LOCATIONS];
	Location function = { .inlined_at = code_instruction(code, head->instructions.first)->location };

	while (function.inlined_at != GRAPH_NONE)
		function = g_array_index(locations, Location, function.inlined_at);
	if (!function.function) {
		g_autofree char *address = g_strdup_printf("%s+0x%x", code->image->name, head->address);

		function.function = builder_string(
			builder, head->symbol ? function_name_normalise(head->symbol) ?: address : address);
	}
	function.line = function.column = 0;
	return function;
}

static void add_function(Cutter *cutter, Part *head)
{
	Location function = identify(cutter->builder, cutter->code, head);
	LocationId anywhere = builder_location(cutter->builder, &function);

	head->function =
		builder_add_function(cutter->builder, function.function, function.file, function.function_line);
	add_tokens(cutter->builder, cutter->code, head);
	g_array_set_size(cutter->blocks, 0);
	for (const Part *part = head; part; part = part->next) {
		PART_FOR_EACH(instruction, cutter->code, part)
		if (instruction->location == GRAPH_NONE)
			instruction->location = anywhere;
		cut_part(cutter, part);
	}
	ARRAY_FOR_EACH(Block, block, cutter->blocks)
		link_block(cutter, block);
	link_long_jumps(cutter);
	for (unsigned i = 1; i < cutter->blocks->len; i++)
		if (!g_array_index(cutter->blocks, Block, i).entered)
			link_orphan(cutter, &g_array_index(cutter->blocks, Block, i));
}

void add_functions(Builder *builder, Code *code, GArray *calls)
{
	g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(Block));
	Cutter cutter = { builder, code, calls, blocks };

	mark_blocks(code);
	resolve_register_calls(code);
	ARRAY_FOR_EACH(Part, part, code->parts)
		if (part->head == part)
			add_function(&cutter, part);
}
