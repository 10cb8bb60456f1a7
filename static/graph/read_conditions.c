/* What has to hold for each way out of a branch or a choice. See flows.h. */
#include "flows_reader.h"

/* Operators that a condition is followed through. A long chain of && has many. */
#define MAX_DEPTH 8

/* A branch's node, and where it goes if its condition holds and if not. */
typedef struct {
	NodeId node;
	Way if_true, if_false;
} Ways;

static Ways ways_swap(Ways ways)
{
	return (Ways){ ways.node, ways.if_false, ways.if_true };
}

/* A comparison or a switch has one hook at most. */
static HookId hook_of(const Flows *flows, LLVMValueRef instruction)
{
	LLVMValueRef marker = LLVMGetPreviousInstruction(instruction);
	HookKind kind = LLVMIsASwitchInst(instruction) ? HOOK_SWITCH : HOOK_COMPARE;

	if (!ir_is_hook_marker(marker) || ir_constant_operand(marker, MARKER_KIND) != kind)
		return GRAPH_NONE;
	return GPOINTER_TO_UINT(g_hash_table_lookup(flows->hooks, marker));
}

static void add_condition(const Flows *flows, Condition condition, Way way, Relation relation, int64_t constant)
{
	condition.way = way;
	condition.relation = relation;
	condition.constant = constant;
	g_array_append_val(flows->reader->builder->tables[TABLE_CONDITIONS], condition);
}

/*
 * `holds` has all that does not depend on the relation. Unsigned comparisons are taken as signed ones, which is right
 * for the small numbers that are mostly compared.
 */
static void add_comparison(const Flows *flows, Ways ways, Condition holds, LLVMIntPredicate predicate, int64_t constant)
{
	bool is_below = predicate == LLVMIntSLT || predicate == LLVMIntULT || predicate == LLVMIntSLE ||
			predicate == LLVMIntULE;
	bool splits_above = predicate == LLVMIntSLE || predicate == LLVMIntULE || predicate == LLVMIntSGT ||
			    predicate == LLVMIntUGT;
	int64_t last_low = (int64_t)((uint64_t)constant - !splits_above),
		first_high = (int64_t)((uint64_t)last_low + 1);
	Condition fails = holds;

	fails.predicate = predicate_negate(holds.predicate);
	if (predicate == LLVMIntEQ || predicate == LLVMIntNE) {
		bool is_equal = predicate == LLVMIntEQ;

		add_condition(flows, holds, ways.if_true, is_equal ? RELATION_EQUAL : RELATION_UNEQUAL, constant);
		add_condition(flows, fails, ways.if_false, is_equal ? RELATION_UNEQUAL : RELATION_EQUAL, constant);
	} else if (is_below) {
		add_condition(flows, holds, ways.if_true, RELATION_AT_MOST, last_low);
		add_condition(flows, fails, ways.if_false, RELATION_AT_LEAST, first_high);
	} else {
		add_condition(flows, holds, ways.if_true, RELATION_AT_LEAST, first_high);
		add_condition(flows, fails, ways.if_false, RELATION_AT_MOST, last_low);
	}
}

static void read_test(Flows *flows, Ways ways, LLVMValueRef value)
{
	Condition condition = { .node = ways.node, .hook = GRAPH_NONE, .location = GRAPH_NONE };
	int64_t constant = 0;
	bool has_constant = LLVMIsAICmpInst(value) && flows_read_constant(LLVMGetOperand(value, 1), &constant);

	if (LLVMIsACmpInst(value)) {
		condition.node = flows_node(flows, value);
		condition.hook = hook_of(flows, value);
		condition.location = read_compare_location(flows->reader, value);
	}
	if (condition.hook != GRAPH_NONE)
		condition.predicate =
			g_array_index(flows->reader->builder->tables[TABLE_HOOKS], Hook, condition.hook).meaning;
	condition.variable = flows_variable_with(flows, ways.node, has_constant ? LLVMGetOperand(value, 0) : value);
	add_comparison(flows, ways, condition, has_constant ? LLVMGetICmpPredicate(value) : LLVMIntNE, constant);
}

static void read_condition(Flows *flows, Ways ways, LLVMValueRef value, unsigned depth)
{
	LLVMOpcode opcode = LLVMIsAInstruction(value) && depth < MAX_DEPTH ? LLVMGetInstructionOpcode(value) : 0;

	if (LLVMIsConstant(value))
		return;
	if (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMSelect || opcode == LLVMFreeze) {
		/* && and || become these, and each of their operands pulls the same way as the whole. */
		for (int i = 0; i < LLVMGetNumOperands(value); i++)
			read_condition(flows, ways, LLVMGetOperand(value, i), depth + 1);
	} else if (opcode == LLVMXor && LLVMIsConstant(LLVMGetOperand(value, 1))) {
		read_condition(flows, ways_swap(ways), LLVMGetOperand(value, 0), depth + 1);
	} else {
		read_test(flows, ways, value);
	}
}

static void read_switch(Flows *flows, LLVMValueRef instruction)
{
	NodeId node = flows_node(flows, instruction);
	LocationId location = read_location(flows->reader, instruction);
	Condition condition = { .variable = flows_variable_with(flows, node, LLVMGetOperand(instruction, 0)),
				.node = node,
				.hook = GRAPH_NONE,
				.location = location,
				.predicate = PREDICATE_EQUAL };
	int64_t constant;

	add_condition(flows, condition, flows_node(flows, LLVMGetSuccessor(instruction, 0)), RELATION_ANY, 0);
	condition.hook = hook_of(flows, instruction);
	for (unsigned i = 1; i < LLVMGetNumSuccessors(instruction); i++) {
		if (!flows_read_constant(ir_switch_case(instruction, i), &constant))
			continue;
		condition.location = read_case_location(flows->reader, location, constant);
		add_condition(flows, condition, flows_node(flows, LLVMGetSuccessor(instruction, i)), RELATION_EQUAL,
			      constant);
	}
}

void read_branch(Flows *flows, LLVMValueRef terminator)
{
	if (LLVMIsASwitchInst(terminator)) {
		read_switch(flows, terminator);
		return;
	}

	Ways ways = { flows_node(flows, terminator), flows_node(flows, LLVMGetSuccessor(terminator, 0)),
		      flows_node(flows, LLVMGetSuccessor(terminator, 1)) };
	read_condition(flows, ways, LLVMGetCondition(terminator), 0);
}

Way read_choice(Flows *flows, NodeId node, LLVMValueRef truth)
{
	Way way = GPOINTER_TO_UINT(g_hash_table_lookup(flows->choices, truth));

	if (way)
		return way;
	way = FIRST_CHOICE + 2 * flows->reader->builder->choice_count++;
	g_hash_table_insert(flows->choices, truth, GUINT_TO_POINTER(way));
	read_condition(flows, (Ways){ node, way, way ^ 1 }, truth, 0);
	return way;
}
