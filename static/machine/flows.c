/* What each way of a branch needs, and which constants a function returns. See flows.h. */
#include "flows.h"

#include "blocks.h"
#include "hooks.h"
#include "values.h"

/* Instructions that are followed from one that sets a function's result, in search of the return. */
#define EPILOGUE_LENGTH 32

static void add_condition(Builder *builder, Condition condition, NodeId way, Predicate predicate)
{
	const Hook *hook = &g_array_index(builder->tables[TABLE_HOOKS], Hook, condition.hook);
	bool is_strict = !(predicate & PREDICATE_EQUAL);

	condition.way = way;
	condition.predicate = predicate;
	if (hook->constants.count && !predicate_is_bound(predicate)) {
		condition.relation = is_strict ? RELATION_UNEQUAL : RELATION_EQUAL;
	} else if (hook->constants.count && predicate & PREDICATE_SIGNED) {
		condition.relation = predicate & PREDICATE_LESS ? RELATION_AT_MOST : RELATION_AT_LEAST;
		condition.constant += predicate & PREDICATE_LESS ? -is_strict : is_strict;
	}
	if (way != GRAPH_NONE)
		g_array_append_val(builder->tables[TABLE_CONDITIONS], condition);
}

/* The way into the table is taken for any case, and the first stands for all. */
static void add_cases(Builder *builder, const Code *code, Condition condition, const Instruction *branch)
{
	const Hook *hook = &g_array_index(builder->tables[TABLE_HOOKS], Hook, condition.hook);
	Switch table = switch_at(code, branch);
	uint32_t next = hook->constants.first;

	SPAN_FOR_EACH(i, table.cases) {
		const Case *each = &g_array_index(code->cases, Case, i);

		if (each->target == table.otherwise)
			continue;
		condition.constant = (int64_t)g_array_index(builder->tables[TABLE_CONSTANTS], uint64_t, next);
		if (next++ == hook->constants.first)
			add_condition(builder, condition, code_instruction_at(code, table.way)->node, PREDICATE_EQUAL);
		add_condition(builder, condition, code_instruction_at(code, each->target)->node, PREDICATE_EQUAL);
	}
}

static void add_conditions(Builder *builder, const Code *code, const Instruction *branch, HookId id)
{
	const Hook *hook = &g_array_index(builder->tables[TABLE_HOOKS], Hook, id);
	const Operand *operand = &g_array_index(builder->tables[TABLE_OPERANDS], Operand, id * HOOK_OPERANDS);
	const Probe *probe =
		&g_array_index(builder->tables[TABLE_PROBES], Probe, hook->node * PROBES_PER_NODE + PROBE_OF_LAST);
	Value tested = operand->kind == OPERAND_REGISTER ? value_before(code, branch, operand->base) : (Value){ 0 };
	Condition condition = { .variable = tested.call ? variable_of(VARIABLE_RESULT, tested.call->node, 0)
							: variable_of(VARIABLE_LOCAL, hook->node, 0),
				.node = hook->node,
				.hook = id,
				.location = hook->location };

	if (hook->kind == HOOK_SWITCH) {
		add_cases(builder, code, condition, branch);
		return;
	}
	if (hook->constants.count)
		condition.constant = sign_extend(operand[1].value, hook->width);
	add_condition(builder, condition, probe->taken, hook->meaning);
	add_condition(builder, condition, probe->not_taken, predicate_negate(hook->meaning));
}

/* Whether the result that is set before `address` can be returned as it is. */
static bool leads_to_return(const Code *code, uint32_t address, int *budget)
{
	for (const Instruction *at; (at = code_instruction_at(code, address)) && --*budget > 0;) {
		if (at->flow == FLOW_RETURN)
			return true;
		if (at->sets_result || at->flow == FLOW_STOP || is_tail_call(code, at))
			return false;
		if (at->flow == FLOW_BRANCH && leads_to_return(code, at->target, budget))
			return true;
		address = at->flow == FLOW_JUMP ? at->target : instruction_end(at);
	}
	return false;
}

static void add_result(Builder *builder, const Code *code, const Instruction *setter)
{
	Value value = setter->flow == FLOW_JUMP ? (Value){ .call = setter } : value_made_by(code, setter);
	Definition definition = { variable_of(VARIABLE_RETURN, builder_node(builder, setter->node)->function, 0),
				  value.number, setter->node, GRAPH_NONE,
				  value.kind == VALUE_CONSTANT ? SOURCE_CONSTANT : SOURCE_UNKNOWN };

	if (value.call) {
		definition.kind = SOURCE_COPY;
		definition.source = variable_of(VARIABLE_RESULT, setter->node, 0);
	}
	g_array_append_val(builder->tables[TABLE_DEFINITIONS], definition);
}

void add_flows(Builder *builder, const Code *code)
{
	ARRAY_FOR_EACH(Instruction, instruction, code->instructions) {
		if (instruction->node == GRAPH_NONE)
			continue;

		Span hooks = builder_node(builder, instruction->node)->hooks;
		if (instruction->flow == FLOW_BRANCH && hooks.count)
			add_conditions(builder, code, instruction, hooks.first);
		if (instruction->flow == FLOW_JUMP
			    ? is_tail_call(code, instruction)
			    : instruction->sets_result &&
				      leads_to_return(code, instruction_end(instruction), &(int){ EPILOGUE_LENGTH }))
			add_result(builder, code, instruction);
	}
}
