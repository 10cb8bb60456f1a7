#include "focus.h"

/* How many nodes before a step have their operands watched. Each hook costs a few nanoseconds when it runs. */
#define NODES_BEFORE_FAULT 24
#define NODES_BEFORE_STEP 6
#define NODES_BEFORE_ONE_OF_MANY 2

/* Steps further out than this are in a state's surroundings, such as main. */
#define INNER_STEPS 3

typedef struct {
	const Graph *graph;
	Focus *focus;
	GHashTable *watched; /* HookId */
	unsigned next_peak;
} Builder;

static void watch(Builder *builder, HookId id, HookEntry entry)
{
	const unsigned peaks = entry == ENTRY_PEAK_DEPTH ? 1 : 2;
	LiveHook hook = { id, entry, PEAK_TAG(builder->next_peak, builder->graph->hooks[id].width) };

	if (builder->next_peak + peaks > CHANNEL_PEAKS || !g_hash_table_add(builder->watched, GUINT_TO_POINTER(id)))
		return;
	g_array_append_val(builder->focus->hooks, hook);
	builder->next_peak += peaks;
}

static void watch_node(Builder *builder, NodeId node)
{
	SPAN_FOR_EACH (id, builder->graph->nodes[node].hooks) {
		const Hook *hook = &builder->graph->hooks[id];

		if (hook->kind == HOOK_VALUE)
			watch(builder, id, ENTRY_PEAK_VALUE);
		/* Coverage already tells a null pointer or a flag. */
		if (hook->kind == HOOK_COMPARE && !(hook->constants.count && !builder->graph->constants[hook->constants.first]))
			watch(builder, id, ENTRY_PEAK_COMPARE);
	}
}

/* The step's nodes, and the nearest before them. */
static void watch_before(Builder *builder, const Step *step, unsigned count)
{
	const Graph *graph = builder->graph;
	g_autoptr(GArray) queue = g_array_copy(step->nodes);
	g_autoptr(GHashTable) queued = g_hash_table_new(NULL, NULL);

	for (unsigned i = 0; i < queue->len && i < step->nodes->len + count; i++) {
		NodeId node = g_array_index(queue, NodeId, i);

		watch_node(builder, node);
		SPAN_FOR_EACH (link, graph->nodes[node].predecessors)
			if (g_hash_table_add(queued, GUINT_TO_POINTER(graph->links[link])))
				g_array_append_val(queue, graph->links[link]);
	}
}

static const Function *function_of(const Graph *graph, const Step *step)
{
	return &graph->functions[graph->nodes[g_array_index(step->nodes, NodeId, 0)].function];
}

static void watch_depth(Builder *builder, const Function *function)
{
	SPAN_FOR_EACH (node, function->nodes)
		SPAN_FOR_EACH (id, builder->graph->nodes[node].hooks)
			if (builder->graph->hooks[id].kind == HOOK_DEPTH)
				watch(builder, id, ENTRY_PEAK_DEPTH);
}

static void add_state(Builder *builder, const TargetState *state, bool is_one_of_many, bool wants_depth)
{
	for (unsigned inward = state->steps->len; inward-- > 0;) {
		const Step *step = &g_array_index(state->steps, Step, inward);
		const Function *function = function_of(builder->graph, step);
		unsigned from_site = state->steps->len - 1 - inward;

		if (from_site < INNER_STEPS || state->role != ROLE_FAULT)
			builder->focus->functions[function - builder->graph->functions] = true;
		if (wants_depth)
			watch_depth(builder, function);
		if (is_one_of_many)
			watch_before(builder, step, NODES_BEFORE_ONE_OF_MANY);
		else
			watch_before(builder, step, from_site == 0 && state->role == ROLE_FAULT ? NODES_BEFORE_FAULT : NODES_BEFORE_STEP);
	}
}

Focus *focus_new(const Graph *graph, const GPtrArray *targets)
{
	Focus *focus = g_new0(Focus, 1);
	g_autoptr(GHashTable) watched = g_hash_table_new(NULL, NULL);
	Builder builder = { graph, focus, watched, FIRST_HOOK_PEAK };

	focus->functions = g_new0(bool, graph->function_count);
	focus->hooks = g_array_new(FALSE, FALSE, sizeof(LiveHook));
	for (unsigned i = 0; i < targets->len; i++) {
		const Target *target = targets->pdata[i];
		bool wants_depth = target->report && target->report->kind == FAULT_STACK_EXHAUSTION;

		focus->wants_depth |= wants_depth;
		for (unsigned state = target->states->len; state-- > 0;)
			add_state(&builder, &g_array_index(target->states, TargetState, state),
				  !target->report && targets->len > TRACKER_TARGETS, wants_depth);
	}
	return focus;
}

void focus_free(Focus *focus)
{
	g_free(focus->functions);
	g_array_unref(focus->hooks);
	g_free(focus);
}
