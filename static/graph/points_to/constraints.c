#include "constraints.h"

/* Outside code may do anything with what it can reach: follow it, overwrite it and call it. */
static void constrain_outside(PointsTo *analysis)
{
	Variable escaped = analysis->escaped = variable_new(analysis);

	*variable_value(analysis, escaped) = set_of(analysis->sets, POINTER_UNKNOWN);
	constrain(analysis, CONSTRAINT_COPY, escaped, escaped, OFFSET_ANY);
	constrain(analysis, CONSTRAINT_LOAD, escaped, escaped, OFFSET_ANY);
	constrain(analysis, CONSTRAINT_STORE, escaped, escaped, OFFSET_ANY);
}

PointsTo *points_to_new(void)
{
	PointsTo *analysis = g_new0(PointsTo, 1);

	analysis->sets = sets_new();
	analysis->memory = memory_new(analysis->sets);
	analysis->values = g_array_new(false, true, sizeof(Set));
	for (ConstraintKind kind = 0; kind < CONSTRAINT_KINDS; kind++)
		analysis->constraints[kind] = g_array_new(false, false, sizeof(Constraint));
	analysis->arguments = g_array_new(false, false, sizeof(Variable));
	analysis->bodies = g_array_new(false, false, sizeof(Ports));
	analysis->calls = g_array_new(false, false, sizeof(CallSite));
	variable_new(analysis); /* NO_VARIABLE */
	analysis->runtime_memory = variable_new_object(analysis);
	constrain_outside(analysis);
	return analysis;
}

void points_to_free(PointsTo *analysis)
{
	memory_free(analysis->memory);
	sets_free(analysis->sets);
	g_array_unref(analysis->values);
	for (ConstraintKind kind = 0; kind < CONSTRAINT_KINDS; kind++)
		g_array_unref(analysis->constraints[kind]);
	g_array_unref(analysis->arguments);
	g_array_unref(analysis->bodies);
	g_array_unref(analysis->calls);
	g_free(analysis);
}

Variable variable_new(PointsTo *analysis)
{
	return g_array_set_size(analysis->values, analysis->values->len + 1)->len - 1;
}

static Variable variable_holding(PointsTo *analysis, Pointer pointer)
{
	Variable variable = variable_new(analysis);

	*variable_value(analysis, variable) = set_of(analysis->sets, pointer);
	return variable;
}

Variable variable_new_object(PointsTo *analysis)
{
	return variable_holding(analysis, memory_add_object(analysis->memory, NULL));
}

Variable variable_of_symbol(PointsTo *analysis, Symbol *symbol)
{
	if (symbol->variable == NO_VARIABLE)
		symbol->variable = variable_holding(analysis, memory_add_object(analysis->memory, symbol));
	return symbol->variable;
}

void constrain(PointsTo *analysis, ConstraintKind kind, Variable to, Variable from, Offset offset)
{
	Constraint constraint = { .to = to, .from = from, .offset = offset };

	if (to != NO_VARIABLE && from != NO_VARIABLE)
		g_array_append_val(analysis->constraints[kind], constraint);
}

void constrain_move(PointsTo *analysis, Variable to, Offset to_offset, Variable from, Offset from_offset)
{
	if (to == NO_VARIABLE || from == NO_VARIABLE)
		return;

	Variable moved = variable_new(analysis);
	constrain(analysis, CONSTRAINT_LOAD, moved, from, from_offset);
	constrain(analysis, CONSTRAINT_STORE, to, moved, to_offset);
}

void add_outside_call(PointsTo *analysis, Variable target, const char *signature, Variable argument)
{
	CallSite call = {
		.ports = { .rest = argument, .result = variable_new(analysis) },
		.target = target,
		.signature = signature,
	};

	constrain(analysis, CONSTRAINT_COPY, analysis->escaped, call.ports.result, 0);
	g_array_append_val(analysis->calls, call);
}

GPtrArray *points_to_targets(const PointsTo *analysis, uint32_t call, bool *unknown)
{
	const CallSite *site = &g_array_index(analysis->calls, CallSite, call);
	Set value = *variable_value(analysis, site->callback ?: site->target);
	GPtrArray *targets = g_ptr_array_new();
	Pointer pointer;

	*unknown = set_contains(analysis->sets, value, POINTER_UNKNOWN);
	for (SetCursor cursor = set_cursor(analysis->sets, value); set_next(&cursor, &pointer);)
		if (memory_function_at(analysis->memory, pointer))
			g_ptr_array_add(targets, (Symbol *)memory_function_at(analysis->memory, pointer));
	return targets;
}

bool points_to_escapes(const PointsTo *analysis, const Symbol *symbol)
{
	Set escaped = *variable_value(analysis, analysis->escaped);

	return symbol->variable != NO_VARIABLE &&
	       set_union(analysis->sets, escaped, *variable_value(analysis, symbol->variable)) == escaped;
}
