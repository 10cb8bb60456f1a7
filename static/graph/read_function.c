/* A function's nodes, with their places, slots, hooks, calls and edges. */
#include "predicate.h"
#include "reader.h"
#include "runtime.h"
#include "signature.h"

typedef struct {
	Reader *reader;
	Builder *builder;
	NodeId node;		   /* the one being read */
	GHashTable *nodes, *hooks; /* see read_flows() */
	GArray *block_ends;	   /* NodeId, in the order of the blocks */
	GArray *setjmp_nodes;	   /* NodeId: those that end with a call that returns twice */
} Walk;

/* The index of the first site with at least that number. */
static size_t find_site(const Reader *reader, uint32_t number)
{
	size_t low = 0, high = reader->site_count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		if (reader->sites[middle].number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static Span sites_of(const Reader *reader, LLVMValueRef marker)
{
	uint32_t number = ir_constant_operand(marker, MARKER_NUMBER);
	size_t first = find_site(reader, number);

	return (Span){ first, find_site(reader, number + 1) - first };
}

static Span read_slots(const Walk *walk, LLVMValueRef marker)
{
	GArray *slots = walk->builder->tables[TABLE_SLOTS];
	Span sites = sites_of(walk->reader, marker);

	SPAN_FOR_EACH(i, sites) {
		const Site *site = &walk->reader->sites[i];
		Slot slot = { walk->builder->tables[TABLE_MODULES]->len - 1, site->address, site->stub };
		g_array_append_val(slots, slot);
	}
	return (Span){ slots->len - sites.count, sites.count };
}

static void start_node(Walk *walk)
{
	NodeId previous = walk->node;

	walk->node = builder_add_node(walk->builder, previous == GRAPH_NONE ? NODE_STARTS_BLOCK : 0);
	if (previous != GRAPH_NONE)
		add_edge(walk->builder->flow_edges, previous, walk->node);
}

static void add_constant(Builder *builder, Hook *hook, LLVMValueRef value)
{
	if (!LLVMIsAConstantInt(value))
		return;

	uint64_t constant = LLVMConstIntGetZExtValue(value);
	g_array_append_val(builder->tables[TABLE_CONSTANTS], constant);
	hook->constants.count++;
}

/* For the operands as the hook gets them, with a constant one second. */
static Predicate predicate_of(LLVMValueRef compare)
{
	enum {
		LESS = PREDICATE_LESS,
		EQUAL = PREDICATE_EQUAL,
		GREATER = PREDICATE_GREATER,
		SIGNED = PREDICATE_SIGNED
	};
	static const Predicate of_integers[] = {
		[LLVMIntEQ] = EQUAL,
		[LLVMIntNE] = LESS | GREATER,
		[LLVMIntUGT] = GREATER,
		[LLVMIntUGE] = GREATER | EQUAL,
		[LLVMIntULT] = LESS,
		[LLVMIntULE] = LESS | EQUAL,
		[LLVMIntSGT] = SIGNED | GREATER,
		[LLVMIntSGE] = SIGNED | GREATER | EQUAL,
		[LLVMIntSLT] = SIGNED | LESS,
		[LLVMIntSLE] = SIGNED | LESS | EQUAL,
	};
	/* The highest bit of a float's predicate says whether it holds for a NaN. */
	static const Predicate of_floats[] = {
		[LLVMRealOEQ] = EQUAL,
		[LLVMRealOGT] = GREATER,
		[LLVMRealOGE] = GREATER | EQUAL,
		[LLVMRealOLT] = LESS,
		[LLVMRealOLE] = LESS | EQUAL,
		[LLVMRealONE] = LESS | GREATER,
		[LLVMRealORD] = PREDICATE_ORDERS,
	};
	Predicate predicate = LLVMIsAICmpInst(compare)
				      ? of_integers[LLVMGetICmpPredicate(compare)]
				      : PREDICATE_FLOAT | of_floats[LLVMGetFCmpPredicate(compare) % LLVMRealUNO];
	bool is_mirrored = LLVMIsConstant(LLVMGetOperand(compare, 0)) && predicate_is_bound(predicate);

	return is_mirrored ? predicate ^ (LESS | GREATER) : predicate;
}

static void read_hook(Walk *walk, LLVMValueRef marker)
{
	Builder *builder = walk->builder;
	LLVMValueRef subject = ir_hook_subject(marker);
	Hook hook = {
		.node = walk->node,
		.location = ir_constant_operand(marker, MARKER_KIND) == HOOK_COMPARE
				    ? read_compare_location(walk->reader, subject)
				    : read_location(walk->reader, marker),
		.kind = ir_constant_operand(marker, MARKER_KIND),
		.constants.first = builder->tables[TABLE_CONSTANTS]->len,
		.slots = read_slots(walk, marker),
	};

	if (hook.kind != HOOK_BYTES && hook.kind != HOOK_ENTRY)
		hook.width = LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetOperand(marker, MARKER_OPERANDS))) / 8;
	if (hook.kind == HOOK_COMPARE) {
		hook.meaning = predicate_of(subject);
		add_constant(builder, &hook, LLVMGetOperand(marker, MARKER_OPERANDS + 1));
	}
	if (hook.kind == HOOK_VALUE)
		hook.meaning = ir_is_call(subject)		? VALUE_SIZE
			       : LLVMIsABinaryOperator(subject) ? VALUE_DIVISOR
								: VALUE_INDEX;
	if (hook.kind == HOOK_SWITCH)
		for (unsigned i = 1; i < LLVMGetNumSuccessors(subject); i++)
			add_constant(builder, &hook, ir_switch_case(subject, i));
	g_hash_table_insert(walk->hooks, marker, GUINT_TO_POINTER(builder->tables[TABLE_HOOKS]->len));
	g_array_append_val(builder->tables[TABLE_HOOKS], hook);
	builder_node(builder, walk->node)->hooks.count++;
}

static PlaceFlags flags_of_place(LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMLoad:
	case LLVMStore:
	case LLVMAtomicRMW:
	case LLVMAtomicCmpXchg:
		return PLACE_ACCESS;
	case LLVMAdd ... LLVMAShr:
	case LLVMFPToUI:
	case LLVMFPToSI:
		return PLACE_ARITHMETIC;
	case LLVMSwitch:
	case LLVMIndirectBr:
		return PLACE_BRANCH;
	default:
		if (ir_is_conditional_branch(instruction))
			return PLACE_BRANCH;
		if (ir_ends_node(instruction))
			return PLACE_CALL;
		if (strstr(ir_callee_name(instruction), ".with.overflow."))
			return PLACE_ARITHMETIC;
		return LLVMIsAMemIntrinsic(instruction) ? PLACE_ACCESS : 0;
	}
}

static void read_place(Walk *walk, LLVMValueRef instruction)
{
	GArray *places = walk->builder->tables[TABLE_PLACES];
	Span *span = &builder_node(walk->builder, walk->node)->places;
	Place place = { read_location(walk->reader, instruction), flags_of_place(instruction) };

	if (place.location == GRAPH_NONE)
		return;
	SPAN_FOR_EACH(i, *span) {
		Place *known = &g_array_index(places, Place, i);
		if (known->location == place.location) {
			known->flags |= place.flags;
			return;
		}
	}
	g_array_append_val(places, place);
	span->count++;
}

static bool returns_twice(LLVMValueRef call)
{
	LLVMValueRef callee = LLVMGetCalledValue(call);
	unsigned kind = ir_attribute_kind("returns_twice");

	return LLVMGetCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, kind) ||
	       (LLVMIsAFunction(callee) && LLVMGetEnumAttributeAtIndex(callee, LLVMAttributeFunctionIndex, kind)) ||
	       strcmp(ir_callee_name(call), "llvm.eh.sjlj.setjmp") == 0;
}

static void read_call(Walk *walk, LLVMValueRef instruction)
{
	Call call = {
		.node = walk->node,
		.callee = read_symbol(walk->reader, LLVMGetCalledValue(instruction)),
		.signature = signature_of_call(instruction),
		.callback = runtime_callback(ir_callee_name(instruction)),
	};

	if (call.callee)
		call.callee->flags |= SYMBOL_CALLED;
	if (call.callback && !call.callback->in_structure &&
	    call.callback->argument < LLVMGetNumArgOperands(instruction)) {
		LLVMValueRef argument = LLVMGetOperand(instruction, call.callback->argument);
		call.passes_constant = LLVMIsConstant(argument);
		call.passed = read_symbol(walk->reader, argument);
	}
	g_array_append_val(walk->builder->calls, call);
	builder_node(walk->builder, walk->node)->flags |= NODE_CALLS;
	if (returns_twice(instruction))
		g_array_append_val(walk->setjmp_nodes, walk->node);
}

/* Whether the instruction makes no code, though it may have a location. */
static bool is_annotation(LLVMValueRef instruction, const char *callee)
{
	return LLVMIsAPHINode(instruction) || g_str_has_prefix(callee, "llvm.dbg.") ||
	       g_str_has_prefix(callee, "llvm.lifetime.") || g_str_has_prefix(callee, "llvm.experimental.noalias.");
}

static void read_instruction(Walk *walk, LLVMValueRef instruction)
{
	const char *callee = ir_callee_name(instruction);

	/* A call that must be a tail call has no marker after it. */
	if (LLVMIsAReturnInst(instruction) && builder_node(walk->builder, walk->node)->flags & NODE_CALLS)
		start_node(walk);
	if (!is_annotation(instruction, callee))
		read_place(walk, instruction);
	if (ir_ends_node(instruction))
		read_call(walk, instruction);
	if (ir_ends_node(instruction) || LLVMIsAStoreInst(instruction) || LLVMIsACmpInst(instruction) ||
	    LLVMIsATerminatorInst(instruction))
		g_hash_table_insert(walk->nodes, instruction, GUINT_TO_POINTER(walk->node));
	if (g_str_has_prefix(callee, "__ubsan_handle_") || strcmp(callee, "llvm.ubsantrap") == 0)
		walk->builder->flags |= GRAPH_UBSAN;

	/* The last operand of a call is its callee. */
	int operands = LLVMGetNumOperands(instruction) - (*callee != '\0');
	for (int i = 0; i < operands; i++)
		flag_symbols_in(walk->reader, LLVMGetOperand(instruction, i), SYMBOL_ADDRESS_TAKEN);
}

static void read_block(Walk *walk, LLVMBasicBlockRef block)
{
	walk->node = GRAPH_NONE;
	start_node(walk);
	g_hash_table_insert(walk->nodes, block, GUINT_TO_POINTER(walk->node));
	FOR_EACH_INSTRUCTION(instruction, block) {
		const char *callee = ir_callee_name(instruction);
		if (strcmp(callee, NODE_MARKER) == 0) {
			if (builder_node(walk->builder, walk->node)->flags & NODE_CALLS)
				start_node(walk);
			builder_node(walk->builder, walk->node)->slots = read_slots(walk, instruction);
		} else if (strcmp(callee, HOOK_MARKER) == 0) {
			read_hook(walk, instruction);
		} else {
			read_instruction(walk, instruction);
		}
	}
	g_array_append_val(walk->block_ends, walk->node);
}

static void link_blocks(Walk *walk, LLVMValueRef function)
{
	const NodeId *end = (const NodeId *)walk->block_ends->data;

	FOR_EACH_BLOCK(block, function) {
		LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
		for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
			void *start = g_hash_table_lookup(walk->nodes, LLVMGetSuccessor(terminator, i));
			add_edge(walk->builder->flow_edges, *end, GPOINTER_TO_UINT(start));
		}
		end++;
	}
}

/* Any call may end in a longjmp to wherever a setjmp goes on. `edges` are the function's own. */
static void link_long_jumps(Walk *walk, Span nodes, Span edges)
{
	GArray *flow = walk->builder->flow_edges;

	for (unsigned i = 0; i < walk->setjmp_nodes->len; i++)
		SPAN_FOR_EACH(j, edges) {
			Edge edge = g_array_index(flow, Edge, j);
			if (edge.from != g_array_index(walk->setjmp_nodes, NodeId, i))
				continue;
			SPAN_FOR_EACH(node, nodes)
				if (builder_node(walk->builder, node)->flags & NODE_CALLS)
					add_edge(flow, node, edge.to);
		}
}

static bool was_linked(const Reader *reader, LLVMValueRef function)
{
	FOR_EACH_INSTRUCTION(instruction, LLVMGetEntryBasicBlock(function))
		if (strcmp(ir_callee_name(instruction), NODE_MARKER) == 0)
			return sites_of(reader, instruction).count > 0;
	return false;
}

static FunctionId add_body(Reader *reader, LLVMValueRef function)
{
	Builder *builder = reader->builder;
	FunctionId id = read_function_header(reader, function);
	Body body = { read_symbol(reader, function), signature_of_function(function),
		      builder->tables[TABLE_MODULES]->len - 1 };

	g_array_append_val(builder->bodies, body);
	g_array_append_val(body.symbol->bodies, id);
	return id;
}

bool read_function(Reader *reader, LLVMValueRef function)
{
	if (!was_linked(reader, function))
		return false;

	g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL), hooks = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) block_ends = g_array_new(false, false, sizeof(NodeId));
	g_autoptr(GArray) setjmp_nodes = g_array_new(false, false, sizeof(NodeId));
	Builder *builder = reader->builder;
	Walk walk = { reader, builder, GRAPH_NONE, nodes, hooks, block_ends, setjmp_nodes };
	FunctionId id = add_body(reader, function);
	uint32_t first_edge = builder->flow_edges->len;

	FOR_EACH_BLOCK(block, function)
		read_block(&walk, block);
	link_blocks(&walk, function);
	link_long_jumps(&walk, builder_function(builder, id)->nodes,
			(Span){ first_edge, builder->flow_edges->len - first_edge });
	read_flows(reader, function, id, nodes, hooks);
	read_tokens(reader, function, id);
	return true;
}
