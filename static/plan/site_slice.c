/* The comparisons that bear on a site: by the values that flow into it, and by standing before it. */
#include "fault_hooks.h"
#include "flows.h"
#include "static/targets/nodes.h"

/* Variables that are followed back from a site. A report keeps the slice small, and further ones hardly bear on it. */
#define MAX_VARIABLES 96

/* A field that is set in more places than this, such as a stream's position, would bring in the whole program. */
#define MAX_DEFINITIONS 12

/* Nodes that count as just before a site, the frames that they may be in, and how deep their calls are followed. */
#define NODES_BEFORE 48
#define INNER_STEPS 2
#define CALL_DEPTH 2
#define MAX_COMPARISONS 512

typedef struct {
	const Graph *graph;
	GArray *variables;
	GHashTable *ranks; /* 1 + the index of each variable */
} Slice;

static bool any_node(G_GNUC_UNUSED const void *context, G_GNUC_UNUSED NodeId node)
{
	return true;
}

static void add_variable(const Slice *slice, Variable variable)
{
	if (slice->variables->len < MAX_VARIABLES && !g_hash_table_contains(slice->ranks, GSIZE_TO_POINTER(variable)))
		g_hash_table_insert(slice->ranks, GSIZE_TO_POINTER(variable),
				    GUINT_TO_POINTER(g_array_append_val(slice->variables, variable)->len));
}

static void add_operands(const Slice *slice, const TargetState *state)
{
	const Graph *graph = slice->graph;

	if (state->steps->len)
		ARRAY_FOR_EACH(NodeId, node, g_array_index(state->steps, Step, state->steps->len - 1).nodes)
			SPAN_FOR_EACH(hook, graph->nodes[*node].hooks)
				if (graph->hooks[hook].kind == HOOK_VALUE)
					add_variable(slice, variable_of(VARIABLE_OPERAND, hook, 0));
}

static bool has_source(const Definition *definition)
{
	return definition->kind != SOURCE_CONSTANT && definition->kind != SOURCE_UNKNOWN;
}

static void follow(const Slice *slice, Variable variable)
{
	g_autoptr(GArray) definitions = definitions_of(slice->graph, variable, any_node, NULL);

	for (unsigned i = 0; i < definitions->len && definitions->len <= MAX_DEFINITIONS; i++) {
		const Definition *definition = &slice->graph->definitions[g_array_index(definitions, uint32_t, i)];

		if (has_source(definition))
			add_variable(slice, definition->source);
	}
}

/* A check may test a variable of the slice itself, or something that its own function computes from one. 0 if not. */
static uint32_t rank_of(const Slice *slice, const bool *is_involved, const Condition *condition)
{
	const Graph *graph = slice->graph;
	uint32_t rank = GPOINTER_TO_UINT(g_hash_table_lookup(slice->ranks, GSIZE_TO_POINTER(condition->variable)));

	if (rank || !is_involved[graph->nodes[condition->node].function] ||
	    variable_kind(condition->variable) != VARIABLE_LOCAL)
		return rank;

	g_autoptr(GArray) definitions = definitions_of(graph, condition->variable, any_node, NULL);
	ARRAY_FOR_EACH(uint32_t, index, definitions)
		if (!rank && has_source(&graph->definitions[*index]))
			rank = GPOINTER_TO_UINT(
				g_hash_table_lookup(slice->ranks, GSIZE_TO_POINTER(graph->definitions[*index].source)));
	return rank;
}

/* For each function, whether it defines a variable of the slice. */
static bool *involved_functions(const Slice *slice)
{
	const Graph *graph = slice->graph;
	bool *is_involved = g_new0(bool, graph->function_count);

	ARRAY_FOR_EACH(Variable, variable, slice->variables) {
		g_autoptr(GArray) definitions = definitions_of(graph, *variable, any_node, NULL);

		ARRAY_FOR_EACH(uint32_t, index, definitions)
			is_involved[graph->nodes[graph->definitions[*index].node].function] = true;
	}
	return is_involved;
}

static GArray *checks_of(const Slice *slice)
{
	typedef struct {
		uint32_t rank;
		HookId hook;
	} Check;
	const Graph *graph = slice->graph;
	g_autofree bool *is_involved = involved_functions(slice);
	g_autoptr(GArray) checks = g_array_new(false, false, sizeof(Check));
	GArray *hooks = numbers_new();

	for (const Condition *each = graph->conditions; each < graph->conditions + graph->condition_count; each++) {
		bool is_bound = each->hook != GRAPH_NONE && predicate_is_bound(each->predicate);
		Check check = { is_bound ? rank_of(slice, is_involved, each) : 0, each->hook };

		if (check.rank)
			g_array_append_val(checks, check);
	}
	sort_by_key(checks);
	for (unsigned i = 0; i < checks->len && hooks->len < MAX_COMPARISONS; i++)
		numbers_add(hooks, g_array_index(checks, Check, i).hook);
	return hooks;
}

GArray *site_slice(const Graph *graph, const Target *target)
{
	g_autoptr(GArray) variables = g_array_new(false, false, sizeof(Variable));
	g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
	const Slice slice = { graph, variables, ranks };

	for (unsigned i = target->states->len; i-- > 0;)
		add_operands(&slice, &g_array_index(target->states, TargetState, i));
	for (unsigned i = 0; i < variables->len; i++)
		follow(&slice, g_array_index(variables, Variable, i));
	return variables->len ? checks_of(&slice) : numbers_new();
}

static void add_comparisons(GArray *hooks, const Graph *graph, NodeId id, unsigned depth)
{
	const Node *node = &graph->nodes[id];

	SPAN_FOR_EACH(i, node->callees)
		if (depth > 0)
			SPAN_FOR_EACH(inner, graph->functions[graph->links[i]].nodes)
				if (hooks->len < MAX_COMPARISONS)
					add_comparisons(hooks, graph, inner, depth - 1);
	for (HookId hook = node->hooks.first + node->hooks.count; hook-- > node->hooks.first;)
		if (graph->hooks[hook].kind == HOOK_COMPARE)
			numbers_add(hooks, hook);
}

GArray *nodes_before_site(const Graph *graph, const Target *target)
{
	const GArray *steps = target_last_state(target)->steps;
	GArray *nodes = numbers_new();

	for (unsigned step = steps->len, next = 0;
	     step-- > 0 && step + INNER_STEPS >= steps->len && next < NODES_BEFORE;) {
		ARRAY_FOR_EACH(NodeId, node, g_array_index(steps, Step, step).nodes)
			numbers_add(nodes, *node);
		for (; next < nodes->len && next < NODES_BEFORE; next++)
			SPAN_FOR_EACH(i, graph->nodes[g_array_index(nodes, NodeId, next)].predecessors)
				numbers_add(nodes, graph->links[i]);
	}
	return nodes;
}

GArray *comparisons_before_site(const Graph *graph, const Target *target)
{
	g_autoptr(GArray) nodes = nodes_before_site(graph, target);
	GArray *hooks = numbers_new();

	/* What the site itself calls comes after it. */
	ARRAY_FOR_EACH(NodeId, node, nodes)
		add_comparisons(hooks, graph, *node, numbers_contain(target_sites(target), *node) ? 0 : CALL_DEPTH);
	return hooks;
}
