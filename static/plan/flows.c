/* Looks things up in the graph's definitions and conditions. */
#include "flows.h"

#include "arrays.h"

/* A function with more callers is a helper, and which of them gives it what seldom bears on one branch. */
#define MAX_CALLERS 4

bool relation_holds(Relation relation, int64_t value, int64_t constant)
{
	switch (relation) {
	case RELATION_EQUAL:
		return value == constant;
	case RELATION_UNEQUAL:
		return value != constant;
	case RELATION_AT_LEAST:
		return value >= constant;
	case RELATION_AT_MOST:
		return value <= constant;
	default:
		return true;
	}
}

typedef uint64_t KeyAt(const Graph *graph, uint32_t index);

/* The records that have `key`, of `count` that are sorted by their keys. */
static Span records_with(const Graph *graph, KeyAt *key_at, uint32_t count, uint64_t key)
{
	uint32_t low = 0, high = count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (key_at(graph, middle) < key)
			low = middle + 1;
		else
			high = middle;
	}
	for (high = low; high < count && key_at(graph, high) == key;)
		high++;
	return (Span){ low, high - low };
}

static uint64_t way_at(const Graph *graph, uint32_t index)
{
	return graph->conditions[index].way;
}

Span conditions_of(const Graph *graph, Way way)
{
	return records_with(graph, way_at, graph->condition_count, way);
}

static uint64_t variable_at(const Graph *graph, uint32_t index)
{
	return graph->definitions[index].variable;
}

static void add_definitions(GArray *indexes, const Graph *graph, Variable variable)
{
	Span records = records_with(graph, variable_at, graph->definition_count, variable);

	SPAN_FOR_EACH(i, records)
		g_array_append_val(indexes, i);
}

GArray *definitions_through_helpers(const Graph *graph, Variable variable, NodeTest *has_run, const void *context)
{
	VariableKind kind = variable_kind(variable);
	uint32_t owner = variable_owner(variable), index = variable & low_bits(VARIABLE_INDEX_BITS);
	GArray *indexes = numbers_new();

	if (kind == VARIABLE_RESULT || kind == VARIABLE_OUTPUT) {
		SPAN_FOR_EACH(i, graph->nodes[owner].callees)
			add_definitions(indexes, graph,
					variable_of(kind == VARIABLE_RESULT ? VARIABLE_RETURN : VARIABLE_POINTEE,
						    graph->links[i], index));
	} else if (kind == VARIABLE_PARAMETER) {
		Span callers = graph->functions[owner].callers;

		SPAN_FOR_EACH(i, callers)
			if (has_run(context, graph->links[i]))
				add_definitions(indexes, graph, variable_of(VARIABLE_ARGUMENT, graph->links[i], index));
	} else {
		add_definitions(indexes, graph, variable);
	}
	return indexes;
}

GArray *definitions_of(const Graph *graph, Variable variable, NodeTest *has_run, const void *context)
{
	bool is_in_helper = variable_kind(variable) == VARIABLE_PARAMETER &&
			    graph->functions[variable_owner(variable)].callers.count > MAX_CALLERS;

	return is_in_helper ? numbers_new() : definitions_through_helpers(graph, variable, has_run, context);
}
