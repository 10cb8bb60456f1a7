/*
 * Goes from a condition to the definitions of the variable that it tests. A constant that has been assigned and will
 * not do is blamed on the branch or the choice that led to it. One that would do and has not been assigned is blamed
 * on the branch that led past it. The conditions of those branches are then followed in the same way.
 */
#include "deciding.h"

#include "path.h"
#include "static/targets/nodes.h"

/* Ways and variables that one search follows. Those beyond hardly bear on the branch. */
#define MAX_STEPS 256

/* Callers that have run, of a function that always fails, such as one that records an error. */
#define MAX_BLAMED_CALLERS 4

typedef struct {
	const RunRecord *run;
	const Graph *graph;
	bool follows;
	GArray *found;
	GHashTable *ways, *variables, *running; /* that have been followed */
	GHashTable *data;			/* the variables among those that hold data */
	unsigned steps;
	unsigned returns; /* to a flag that has been followed already, as happens when several callers pass it on */
} Search;

/* What a variable would have to be, and what it was. */
typedef struct {
	Variable variable;
	Relation relation;
	int64_t constant;
	bool is_observed;
	int64_t observed;
	bool is_hidden; /* from the log, as a pointer is, so that only its origin can be worked on */
} Need;

/* Where a variable's value may have come from in this run. */
typedef struct {
	bool is_data;	/* from the input, or a computation */
	bool is_chosen; /* from a constant that is known to be its value, and is not 0 */
} Origin;

static bool has_run(const void *context, NodeId node)
{
	const RunRecord *run = context;

	return path_holds(run->graph, run->path, node);
}

static bool take_step(Search *search, GHashTable *followed, uint64_t key)
{
	return search->steps++ < MAX_STEPS && g_hash_table_add(followed, GSIZE_TO_POINTER(key));
}

static void add_comparison(const Search *search, unsigned index, Comparison comparison)
{
	ARRAY_FOR_EACH(Comparison, known, search->found)
		if (comparison_equal(known, &comparison))
			return;
	g_array_insert_val(search->found, index, comparison);
}

static Comparison comparison_of(const Graph *graph, const Condition *condition)
{
	bool is_switch = condition->hook != GRAPH_NONE && graph->hooks[condition->hook].kind == HOOK_SWITCH;

	return (Comparison){ .hook = condition->hook,
			     .node = condition->node,
			     .location = condition->location,
			     .wanted = condition->predicate,
			     .has_constant = is_switch,
			     .constant = is_switch ? condition->constant : 0 };
}

/* The latest entry of the log in which the comparison is met, or in which it is not. NULL if there is none. */
static const Compare *find_entry(const Search *search, const Comparison *comparison, bool is_met)
{
	const GArray *log = search->run->log;

	for (unsigned i = log->len; i-- > 0;) {
		const Compare *entry = &g_array_index(log, Compare, i);

		if (entry->hook == comparison->hook && comparison_is_met(search->graph, comparison, entry) == is_met)
			return entry;
	}
	return NULL;
}

/* Whether the log allows that the run took this side of a choice. */
static bool may_have_chosen(const Search *search, Way choice)
{
	Span conditions = choice != GRAPH_NONE && search->run->log ? conditions_of(search->graph, choice) : (Span){ 0 };

	SPAN_FOR_EACH(i, conditions) {
		Comparison comparison = comparison_of(search->graph, &search->graph->conditions[i]);

		if (comparison.hook == GRAPH_NONE || find_entry(search, &comparison, true))
			return true;
	}
	return !conditions.count;
}

static void blame_way(Search *search, Way way);

/*
 * Goes back from `node` along the run, to the nearest branches with a way to one of the marked nodes that does not pass
 * it. Returns whether there is one.
 */
static bool blame_turn(Search *search, NodeId node, bool *marks, const bool *barred)
{
	const Graph *graph = search->graph;
	Span nodes = graph->functions[graph->nodes[node].function].nodes;
	g_autoptr(GArray) queue = g_array_append_val(numbers_new(), node);
	g_autofree bool *is_queued = g_new0(bool, nodes.count);
	bool is_found = false;

	mark_ways_in(graph, nodes, marks, barred);
	for (unsigned next = 0; next < queue->len; next++) {
		const Node *at = &graph->nodes[g_array_index(queue, NodeId, next)];
		bool is_turn = marks[at - graph->nodes - nodes.first];

		SPAN_FOR_EACH(i, at->successors) {
			if (is_turn && marks[graph->links[i] - nodes.first]) {
				is_found = true;
				blame_way(search, graph->links[i]);
			}
		}
		SPAN_FOR_EACH(i, at->predecessors) {
			if (is_turn || is_queued[graph->links[i] - nodes.first] ||
			    !has_run(search->run, graph->links[i]))
				continue;
			is_queued[graph->links[i] - nodes.first] = true;
			g_array_append_val(queue, graph->links[i]);
		}
	}
	return is_found;
}

static bool is_wrong_constant(const Definition *definition, const Need *need)
{
	return definition->kind == SOURCE_CONSTANT &&
	       !relation_holds(need->relation, (int64_t)definition->source, need->constant);
}

static void blame_running(Search *search, NodeId node, bool *barred);

static void blame_callers(Search *search, FunctionId function)
{
	const Graph *graph = search->graph;
	g_autoptr(GArray) callers = numbers_new();

	SPAN_FOR_EACH(i, graph->functions[function].callers)
		if (has_run(search->run, graph->links[i]))
			g_array_append_val(callers, graph->links[i]);
	for (unsigned i = 0; i < callers->len && callers->len <= MAX_BLAMED_CALLERS; i++)
		blame_running(search, g_array_index(callers, NodeId, i), NULL);
}

/* The node should not have run, and nor should any of its function that is `barred`, which may be NULL. */
static void blame_running(Search *search, NodeId node, bool *barred)
{
	const Graph *graph = search->graph;
	FunctionId function = graph->nodes[node].function;
	Span nodes = graph->functions[function].nodes;

	if (!take_step(search, search->running, node))
		return;

	g_autofree bool *exits = g_new(bool, nodes.count), *own = barred ? NULL : (barred = g_new0(bool, nodes.count));
	barred[node - nodes.first] = true;
	SPAN_FOR_EACH(id, nodes)
		exits[id - nodes.first] = !graph->nodes[id].successors.count && !node_calls(&graph->nodes[id]);
	if (!blame_turn(search, node, exits, barred))
		blame_callers(search, function);
}

/* A way to another definition is best. A flag that has been raised also needs no more than to be left alone. */
static void blame_assignment(Search *search, const Definition *wrong, const GArray *definitions, const Need *need)
{
	const Graph *graph = search->graph;
	Span nodes = graph->functions[graph->nodes[wrong->node].function].nodes;
	g_autofree bool *better = g_new0(bool, nodes.count), *barred = g_new0(bool, nodes.count);

	ARRAY_FOR_EACH(uint32_t, index, definitions) {
		const Definition *other = &graph->definitions[*index];
		bool is_wrong = is_wrong_constant(other, need);

		if (other->node - nodes.first < nodes.count && !is_wrong)
			better[other->node - nodes.first] = true;
		else if (other->node - nodes.first < nodes.count && other->choice == GRAPH_NONE && other->source)
			barred[other->node - nodes.first] = true;
	}
	barred[wrong->node - nodes.first] = true;
	if (!blame_turn(search, wrong->node, better, barred) && wrong->source)
		blame_running(search, wrong->node, barred);
}

/* For a definition that would have done, or might have. */
static void blame_omission(Search *search, const Definition *definition)
{
	const Graph *graph = search->graph;

	if (has_run(search->run, definition->node))
		blame_way(search, definition->choice);
	else if (has_run(search->run, function_entry(graph, graph->nodes[definition->node].function)))
		blame_way(search, way_toward(graph, &definition->node, 1, search->run->path).way);
}

static void blame_variable(Search *search, Need need, Origin *origin);

/* A size that is 0 has often been multiplied by the 0 that a function returns for an error. */
static void blame_factor(Search *search, Variable factor, Origin *origin)
{
	unsigned known = search->found->len;

	blame_variable(search, (Need){ .variable = factor, .relation = RELATION_UNEQUAL, .is_observed = true }, origin);
	origin->is_chosen |= search->found->len > known;
}

/* For one that may have taken effect. */
static void blame_definition(Search *search, const Definition *definition, const GArray *definitions, Need need,
			     Origin *origin)
{
	if (definition->kind == SOURCE_COPY || definition->kind == SOURCE_MERGED) {
		need.variable = definition->source;
		need.is_observed &= definition->kind == SOURCE_COPY;
		blame_variable(search, need, origin);
	} else if (definition->kind == SOURCE_FACTOR && need.is_observed && !need.observed) {
		blame_factor(search, definition->source, origin);
	} else if (definition->kind != SOURCE_CONSTANT) {
		origin->is_data = true;
	} else if (is_wrong_constant(definition, &need) &&
		   (!need.is_observed || need.observed == (int64_t)definition->source)) {
		origin->is_chosen |= need.is_observed && need.observed;
		if (definition->choice != GRAPH_NONE)
			blame_way(search, definition->choice ^ 1);
		else
			blame_assignment(search, definition, definitions, &need);
	}
}

/* Returns whether the variable is the result of comparing two strings that differ. */
static bool blame_strings(const Search *search, Variable variable)
{
	const Graph *graph = search->graph;
	const GArray *log = search->run->log;
	NodeId node = variable_owner(variable);

	for (unsigned i = log && variable_kind(variable) == VARIABLE_RESULT ? log->len : 0; i-- > 0;) {
		const Compare *entry = &g_array_index(log, Compare, i);

		if (graph->hooks[entry->hook].node != node || graph->hooks[entry->hook].kind != HOOK_BYTES ||
		    memcmp(entry->operands[0], entry->operands[1], CHANNEL_OPERAND_BYTES) == 0)
			continue;

		Comparison comparison = comparison_of_entry(graph, entry);
		comparison.wanted = PREDICATE_EQUAL;
		add_comparison(search, search->found->len, comparison);
		return true;
	}
	return false;
}

static void blame_variable(Search *search, Need need, Origin *origin)
{
	const Graph *graph = search->graph;

	if (g_hash_table_contains(search->variables, GSIZE_TO_POINTER(need.variable))) {
		bool is_data = g_hash_table_contains(search->data, GSIZE_TO_POINTER(need.variable));

		origin->is_data |= is_data;
		search->returns += !is_data;
		return;
	}
	if (!take_step(search, search->variables, need.variable) || blame_strings(search, need.variable))
		return;

	g_autoptr(GArray) definitions = (need.is_hidden ? definitions_through_helpers
							: definitions_of)(graph, need.variable, has_run, search->run);
	g_autoptr(GArray) omitted = numbers_new();
	origin->is_data |= !definitions->len && variable_kind(need.variable) != VARIABLE_OUTPUT &&
			   variable_kind(need.variable) != VARIABLE_POINTEE;
	ARRAY_FOR_EACH(uint32_t, index, definitions) {
		const Definition *definition = &graph->definitions[*index];

		if (has_run(search->run, definition->node) && may_have_chosen(search, definition->choice))
			blame_definition(search, definition, definitions, need, origin);
		else if (definition->kind == SOURCE_CONSTANT && !is_wrong_constant(definition, &need))
			g_array_append_val(omitted, *index);
	}
	if (origin->is_data)
		g_hash_table_add(search->data, GSIZE_TO_POINTER(need.variable));
	ARRAY_FOR_EACH(uint32_t, index, omitted)
		blame_omission(search, &graph->definitions[*index]);
}

/* Two values that should be equal may each be a constant that some other code has chosen, as a count for a type is. */
static void blame_both_sides(Search *search, const Condition *condition, const int64_t operands[2])
{
	const Graph *graph = search->graph;
	g_autoptr(GArray) sides = definitions_of(graph, condition->variable, has_run, search->run);

	for (unsigned side = 0; side < 2 && sides->len == 2; side++) {
		const Definition *definition = &graph->definitions[g_array_index(sides, uint32_t, side)];

		if (definition->kind == SOURCE_COMPUTED)
			blame_variable(search,
				       (Need){ definition->source, RELATION_EQUAL, operands[!side], true,
					       operands[side], false },
				       &(Origin){ 0 });
	}
}

static void blame_condition(Search *search, const Condition *condition)
{
	const Graph *graph = search->graph;
	Comparison comparison = comparison_of(graph, condition);
	Need need = { condition->variable, condition->relation, condition->constant,
		      .is_hidden = condition->hook == GRAPH_NONE };
	Origin origin = { 0 };
	unsigned first = search->found->len, returns = search->returns;

	if (search->run->log && comparison.hook != GRAPH_NONE) {
		const Hook *hook = &graph->hooks[comparison.hook];
		const Compare *entry = find_entry(search, &comparison, false);
		uint64_t operands[2];

		if (!entry)
			return;
		comparison.occurrence = entry->occurrence;
		comparison_operands(graph, &comparison, entry, operands);
		need.is_observed = hook->constants.count > 0;
		need.observed = sign_extend(operands[0], hook->width);
		if (search->follows && !hook->constants.count && predicate_is_equality(comparison.wanted))
			blame_both_sides(search, condition,
					 (int64_t[]){ need.observed, sign_extend(operands[1], hook->width) });
	}
	if (search->follows)
		blame_variable(search, need, &origin);

	bool is_explained = search->found->len > first || (search->returns > returns && !origin.is_data);
	/* Where a value has more origins than the search has steps for, what was found is only a guess. */
	bool is_of_data = (origin.is_data && !origin.is_chosen) || search->steps > MAX_STEPS;
	/* A comparison of data comes before what may have cut that data short. */
	if (!is_explained || (is_of_data && comparison.hook != GRAPH_NONE))
		add_comparison(search, first, comparison);
}

static void blame_way(Search *search, Way way)
{
	/* A path without a log may be that of many runs together, of which some have got past. */
	if (!search->run->log && way < FIRST_CHOICE && has_run(search->run, way))
		return;

	Span conditions = way != GRAPH_NONE && take_step(search, search->ways, way) ? conditions_of(search->graph, way)
										    : (Span){ 0 };

	SPAN_FOR_EACH(i, conditions)
		blame_condition(search, &search->graph->conditions[i]);
}

/* A run that never evaluated the branch left a call before it by exit() or longjmp(). */
static void blame_exits(Search *search)
{
	const Graph *graph = search->graph;

	for (size_t i = 0; i < search->run->path.count; i++) {
		NodeId last = node_block_end(graph, search->run->path.nodes[i]);

		if (!graph->nodes[last].successors.count && node_calls(&graph->nodes[last]))
			blame_running(search, last, NULL);
	}
}

static Search search_start(const RunRecord *run, bool follows)
{
	return (Search){ .run = run,
			 .graph = run->graph,
			 .follows = follows,
			 .found = g_array_new(false, false, sizeof(Comparison)),
			 .ways = g_hash_table_new(NULL, NULL),
			 .variables = g_hash_table_new(NULL, NULL),
			 .data = g_hash_table_new(NULL, NULL),
			 .running = g_hash_table_new(NULL, NULL) };
}

static gint compare_visibility(gconstpointer a, gconstpointer b)
{
	return (((const Comparison *)a)->hook == GRAPH_NONE) - (((const Comparison *)b)->hook == GRAPH_NONE);
}

/* Those whose operands cannot be seen come last, since they may well hold. */
static GArray *search_finish(Search *search)
{
	g_hash_table_unref(search->ways);
	g_hash_table_unref(search->variables);
	g_hash_table_unref(search->running);
	g_hash_table_unref(search->data);
	g_array_sort(search->found, compare_visibility);
	return search->found;
}

GArray *deciding_comparisons(const RunRecord *run, NodeId way, bool follows)
{
	Search search = search_start(run, follows);

	blame_way(&search, way);
	if (!search.found->len && follows && run->log && way != GRAPH_NONE)
		blame_exits(&search);
	if (!search.found->len && follows) {
		g_array_unref(search_finish(&search));
		return deciding_comparisons(run, way, false);
	}
	return search_finish(&search);
}

GArray *comparisons_against_null(const RunRecord *run, HookId access)
{
	Search search = search_start(run, true);

	blame_variable(&search,
		       (Need){ .variable = variable_of(VARIABLE_OPERAND, access, 0), .relation = RELATION_EQUAL },
		       &(Origin){ 0 });
	return search_finish(&search);
}
