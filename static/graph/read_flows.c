/* Where a function's variables get their values. See flows.h. */
#include "flows_reader.h"
#include "memory_names.h"

#include <xxhash.h>

/* Instructions that a value is followed back through, within one definition. */
#define MAX_DEPTH 4

/* The uses of a stack slot among which the store of a parameter is looked for. */
#define MAX_SLOT_USES 64

static Variable new_local(Flows *flows)
{
	return variable_of(VARIABLE_LOCAL, flows->function, flows->local_count++);
}

static Variable local_for(Flows *flows, LLVMValueRef value)
{
	if (!g_hash_table_contains(flows->locals, value))
		g_hash_table_insert(flows->locals, value, GUINT_TO_POINTER(++flows->local_count));
	return variable_of(VARIABLE_LOCAL, flows->function,
			   GPOINTER_TO_UINT(g_hash_table_lookup(flows->locals, value)) - 1);
}

static bool find_parameter(const Flows *flows, LLVMValueRef value, VariableKind kind, Variable *variable)
{
	for (unsigned i = 0; LLVMIsAArgument(value) && i < LLVMCountParams(flows->body); i++) {
		if (LLVMGetParam(flows->body, i) == value) {
			*variable = variable_of(kind, flows->function, i);
			return true;
		}
	}
	return false;
}

/* Without optimisation a parameter is kept in a stack slot, and loaded from there for each use. */
static LLVMValueRef unspilled(LLVMValueRef value)
{
	LLVMValueRef slot = LLVMIsALoadInst(value) ? LLVMIsAAllocaInst(LLVMGetOperand(value, 0)) : NULL;
	unsigned count = 0;

	for (LLVMUseRef use = slot ? LLVMGetFirstUse(slot) : NULL; use && count++ < MAX_SLOT_USES;
	     use = LLVMGetNextUse(use))
		if (LLVMIsAStoreInst(LLVMGetUser(use)) && LLVMIsAArgument(LLVMGetOperand(LLVMGetUser(use), 0)))
			return LLVMGetOperand(LLVMGetUser(use), 0);
	return value;
}

/* For a stack slot, or for what a parameter points to. */
static bool find_pointee(Flows *flows, LLVMValueRef address, Variable *variable)
{
	if (!LLVMIsAAllocaInst(address))
		return find_parameter(flows, unspilled(address), VARIABLE_POINTEE, variable);
	*variable = local_for(flows, address);
	return true;
}

static bool find_memory(Flows *flows, LLVMValueRef access, LLVMValueRef address, Variable *variable)
{
	*variable = memory_name(access, address) >> (64 - VARIABLE_KIND_SHIFT);
	return *variable || find_pointee(flows, address, variable);
}

static bool find_variable(Flows *flows, LLVMValueRef value, Variable *variable)
{
	if (LLVMIsALoadInst(value))
		return find_memory(flows, value, LLVMGetOperand(value, 0), variable);
	if (LLVMIsAPHINode(value))
		*variable = local_for(flows, value);
	else if (LLVMIsAInstruction(value) && ir_ends_node(value))
		*variable = variable_of(VARIABLE_RESULT, flows_node(flows, value), 0);
	else
		return find_parameter(flows, value, VARIABLE_PARAMETER, variable);
	return true;
}

bool flows_read_constant(LLVMValueRef value, int64_t *constant)
{
	unsigned bits = LLVMIsAConstantInt(value) ? LLVMGetIntTypeWidth(LLVMTypeOf(value)) : 0;

	*constant = bits == 1		 ? (int64_t)LLVMConstIntGetZExtValue(value)
		    : bits && bits <= 64 ? LLVMConstIntGetSExtValue(value)
					 : 0;
	return (bits && bits <= 64) || LLVMIsAConstantPointerNull(value);
}

static void add_definition(const Flows *flows, Definition definition, SourceKind kind, uint64_t source)
{
	definition.kind = kind;
	definition.source = source;
	g_array_append_val(flows->reader->builder->tables[TABLE_DEFINITIONS], definition);
}

/* With no source yet. Its kind is SOURCE_COPY as long as the value that is followed becomes the variable's unchanged.
 */
static Definition definition_at(NodeId node, Variable variable)
{
	return (Definition){ .variable = variable, .node = node, .choice = GRAPH_NONE, .kind = SOURCE_COPY };
}

static Variable address_of(LLVMValueRef function)
{
	return variable_of(VARIABLE_ADDRESS, 0, 0) |
	       XXH3_64bits(ir_name(function), strlen(ir_name(function))) >> (64 - VARIABLE_KIND_SHIFT);
}

static bool is_truth(LLVMValueRef value)
{
	return ir_type_kind(value) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(LLVMTypeOf(value)) == 1;
}

/* A definition depends on one choice, so a choice within a choice gets a variable of its own. */
static Definition within_choice(Flows *flows, Definition definition, LLVMValueRef truth)
{
	if (definition.choice != GRAPH_NONE) {
		Variable inner = new_local(flows);

		add_definition(flows, definition, definition.kind, inner);
		definition = definition_at(definition.node, inner);
	}
	definition.choice = read_choice(flows, definition.node, truth);
	return definition;
}

static void define_truth(Flows *flows, Definition definition, LLVMValueRef truth, int64_t if_true)
{
	definition = within_choice(flows, definition, truth);
	add_definition(flows, definition, SOURCE_CONSTANT, if_true);
	definition.choice ^= 1;
	add_definition(flows, definition, SOURCE_CONSTANT, 0);
}

static void define(Flows *flows, Definition definition, LLVMValueRef value, unsigned depth);

static void define_by_operands(Flows *flows, Definition definition, LLVMValueRef value, unsigned depth)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
	bool merges = (opcode == LLVMAnd || opcode == LLVMOr) && !LLVMIsConstant(LLVMGetOperand(value, 1));

	definition.kind = MAX(definition.kind, merges		   ? SOURCE_MERGED
					       : opcode == LLVMMul ? SOURCE_FACTOR
								   : SOURCE_COMPUTED);
	define(flows, definition, LLVMGetOperand(value, 0), depth + 1);
	define(flows, definition, LLVMGetOperand(value, 1), depth + 1);
}

static void define_by_instruction(Flows *flows, Definition definition, LLVMValueRef value, unsigned depth)
{
	bool keeps_truth = definition.kind <= SOURCE_MERGED;

	if (keeps_truth && LLVMIsASExtInst(value) && is_truth(LLVMGetOperand(value, 0))) {
		define_truth(flows, definition, LLVMGetOperand(value, 0), -1);
	} else if (LLVMIsACastInst(value) || LLVMIsAFreezeInst(value)) {
		define(flows, definition, LLVMGetOperand(value, 0), depth + 1);
	} else if (keeps_truth && is_truth(value) &&
		   (LLVMIsACmpInst(value) || LLVMIsABinaryOperator(value) || LLVMIsASelectInst(value))) {
		define_truth(flows, definition, value, 1);
	} else if (LLVMIsASelectInst(value) && is_truth(LLVMGetOperand(value, 0))) {
		definition = within_choice(flows, definition, LLVMGetOperand(value, 0));
		define(flows, definition, LLVMGetOperand(value, 1), depth + 1);
		definition.choice ^= 1;
		define(flows, definition, LLVMGetOperand(value, 2), depth + 1);
	} else if (LLVMIsABinaryOperator(value) || LLVMIsACmpInst(value)) {
		define_by_operands(flows, definition, value, depth);
	} else {
		add_definition(flows, definition, SOURCE_UNKNOWN, 0);
	}
}

static void define(Flows *flows, Definition definition, LLVMValueRef value, unsigned depth)
{
	int64_t constant;
	Variable source;

	if (LLVMIsAFunction(value))
		add_definition(flows, definition_at(definition.node, address_of(value)), SOURCE_UNKNOWN, 0);
	if (flows_read_constant(value, &constant)) {
		if (definition.kind == SOURCE_COPY)
			add_definition(flows, definition, SOURCE_CONSTANT, constant);
	} else if (find_variable(flows, value, &source)) {
		add_definition(flows, definition, definition.kind, source);
	} else if (depth < MAX_DEPTH && LLVMIsAInstruction(value)) {
		define_by_instruction(flows, definition, value, depth);
	} else if (!LLVMIsUndef(value)) {
		add_definition(flows, definition, SOURCE_UNKNOWN, 0);
	}
}

Variable flows_variable_with(Flows *flows, NodeId node, LLVMValueRef value)
{
	Variable variable;

	if (find_variable(flows, value, &variable))
		return variable;

	Definition definition = definition_at(node, new_local(flows));
	/* The truth of a comparison that is itself being read must not be defined by reading it again. */
	if (is_truth(value) && !LLVMIsACastInst(value))
		definition.kind = SOURCE_COMPUTED;
	define(flows, definition, value, 0);
	return definition.variable;
}

static bool is_scalar(LLVMValueRef value)
{
	return ir_type_kind(value) == LLVMIntegerTypeKind || ir_type_kind(value) == LLVMPointerTypeKind;
}

static void read_phi(Flows *flows, LLVMValueRef phi)
{
	for (unsigned i = 0; i < LLVMCountIncoming(phi) && is_scalar(phi); i++) {
		NodeId node = flows_node(flows, LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, i)));

		define(flows, definition_at(node, local_for(flows, phi)), LLVMGetIncomingValue(phi, i), 0);
	}
}

static void read_arguments(Flows *flows, LLVMValueRef call)
{
	NodeId node = flows_node(flows, call);
	Variable pointee;

	for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
		LLVMValueRef argument = LLVMGetOperand(call, i);

		if (is_scalar(argument))
			define(flows, definition_at(node, variable_of(VARIABLE_ARGUMENT, node, i)), argument, 0);
		if (ir_type_kind(argument) == LLVMPointerTypeKind && find_pointee(flows, argument, &pointee))
			add_definition(flows, definition_at(node, pointee), SOURCE_COPY,
				       variable_of(VARIABLE_OUTPUT, node, i));
	}
}

static void read_hook_operand(Flows *flows, LLVMValueRef marker)
{
	HookId id = GPOINTER_TO_UINT(g_hash_table_lookup(flows->hooks, marker));
	Hook hook = g_array_index(flows->reader->builder->tables[TABLE_HOOKS], Hook, id);

	if (hook.kind != HOOK_VALUE && hook.kind != HOOK_ACCESS)
		return;

	LLVMValueRef operand = LLVMGetOperand(marker, MARKER_OPERANDS + (hook.kind == HOOK_ACCESS));
	while (LLVMIsAGetElementPtrInst(operand))
		operand = LLVMGetOperand(operand, 0);
	define(flows, definition_at(hook.node, variable_of(VARIABLE_OPERAND, id, 0)), operand, 0);
}

static void read_instruction(Flows *flows, LLVMValueRef instruction)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
	Variable variable = variable_of(VARIABLE_RETURN, flows->function, 0);

	if (opcode == LLVMPHI)
		read_phi(flows, instruction);
	else if ((opcode == LLVMStore && find_memory(flows, instruction, LLVMGetOperand(instruction, 1), &variable)) ||
		 (opcode == LLVMRet && LLVMGetNumOperands(instruction)))
		define(flows, definition_at(flows_node(flows, instruction), variable), LLVMGetOperand(instruction, 0),
		       0);
	else if (ir_is_conditional_branch(instruction) || opcode == LLVMSwitch)
		read_branch(flows, instruction);
	else if (ir_ends_node(instruction))
		read_arguments(flows, instruction);
	else if (ir_is_hook_marker(instruction))
		read_hook_operand(flows, instruction);
}

void read_flows(Reader *reader, LLVMValueRef body, FunctionId function, GHashTable *nodes, GHashTable *hooks)
{
	g_autoptr(GHashTable) locals = g_hash_table_new(NULL, NULL), choices = g_hash_table_new(NULL, NULL);
	Flows flows = { reader, body, function, nodes, hooks, locals, choices, 0 };
	NodeId entry = flows_node(&flows, LLVMGetEntryBasicBlock(body));

	add_definition(&flows, definition_at(entry, variable_of(VARIABLE_FUNCTION, function, 0)), SOURCE_COPY,
		       address_of(body));
	FOR_EACH_BLOCK(block, body)
		FOR_EACH_INSTRUCTION(instruction, block)
			read_instruction(&flows, instruction);
}
