/*
 * Dead ends. A node is alive if a matching crash can follow before its function returns, or after it has returned.
 * Any node is taken to be able to return, which covers exceptions and longjmp: they land on a caller's successor.
 */
#include "plan.h"
#include "prospects.h"
#include "static/targets/nodes.h"

/* What is known of the stack under a function. */
typedef struct {
	FrameProgress progress; /* 0 if the function never runs */
	bool recovers;		/* a matching crash can follow its return, or be under way already */
} Context;

typedef struct {
	const Graph *graph;
	const Prospects *prospects;
	Context *contexts; /* by function, over all its callers */
	bool *spared;	   /* by node: the site may lie behind it, and the crash be yet to come */
	GArray *dead_ends;
} Analysis;

static bool is_alive(const Analysis *analysis, NodeId node, Context context)
{
	return context.recovers || analysis->spared[node] || analysis->prospects->hopeful[node] & context.progress;
}

static bool goes_on_after(const Analysis *analysis, NodeId node, Context context)
{
	SPAN_FOR_EACH(i, analysis->graph->nodes[node].successors)
		if (analysis->prospects->hopeful[analysis->graph->links[i]] & context.progress)
			return true;
	return context.recovers;
}

static Context callee_context(const Analysis *analysis, NodeId node, Context context)
{
	return (Context){
		prospects_call(analysis->prospects, node, context.progress) & PROGRESS_ANY,
		goes_on_after(analysis, node, context) || analysis->prospects->site[node] & context.progress,
	};
}

/* Returns whether that changed it. */
static bool widen(Context *context, Context other)
{
	Context before = *context;

	context->progress |= other.progress;
	context->recovers |= other.recovers;
	return context->progress != before.progress || context->recovers != before.recovers;
}

static Context root_context(uint32_t flags)
{
	if (flags & FUNCTION_ANY_TIME)
		return (Context){ PROGRESS_ANY, true };
	if (flags & FUNCTION_CONSTRUCTOR)
		return (Context){ PROGRESS_NONE, true };
	return (Context){ flags & FUNCTION_ENTRY ? PROGRESS_NONE : 0, false };
}

static void find_contexts(const Analysis *analysis)
{
	const Graph *graph = analysis->graph;
	g_autoptr(GArray) work = numbers_new();

	for (FunctionId id = 0; id < graph->function_count; id++)
		if (widen(&analysis->contexts[id], root_context(graph->functions[id].flags)))
			g_array_append_val(work, id);
	while (work->len) {
		FunctionId caller = numbers_pop(work);

		SPAN_FOR_EACH(node, graph->functions[caller].nodes) {
			if (!graph->nodes[node].callees.count)
				continue;

			Context context = callee_context(analysis, node, analysis->contexts[caller]);
			SPAN_FOR_EACH(i, graph->nodes[node].callees)
				if (widen(&analysis->contexts[graph->links[i]], context))
					g_array_append_val(work, graph->links[i]);
		}
	}
}

static bool can_crash_in(const Analysis *analysis, FunctionId function)
{
	return analysis->graph->functions[function].nodes.count &&
	       analysis->prospects->hopeful[function_entry(analysis->graph, function)] &
		       analysis->contexts[function].progress;
}

/* Whether a node starts a thread or a process that can crash, whatever becomes of the one that is watched. */
static bool starts_rival(const Analysis *analysis, NodeId id)
{
	static const char *const forks[] = { "fork", "vfork", "_Fork", "daemon", "forkpty", NULL };
	static const char *const threads[] = { "pthread_create", "thrd_create", "clone",	"_M_start_thread",
					       "__kmpc_",	 "GOMP_",	"timer_create", "g_thread_",
					       "uv_thread_",	 NULL };
	const Graph *graph = analysis->graph;
	const Node *node = &graph->nodes[id];
	Context context = analysis->contexts[node->function];

	if (!context.progress || node->library_callee == GRAPH_NONE)
		return false;
	if (node_calls_any(graph, id, forks))
		return !(graph->flags & GRAPH_OF_SERVICE) && goes_on_after(analysis, id, context);
	for (const char *const *name = threads; *name; name++)
		if (strstr(graph_string(graph, node->library_callee), *name))
			SPAN_FOR_EACH(i, node->callees)
				if (can_crash_in(analysis, graph->links[i]))
					return true;
	return false;
}

/* Whether the edges tell all: the entry leads to the crash, and nothing that runs beside it or unasked does. */
static bool edges_suffice(const Analysis *analysis)
{
	const Graph *graph = analysis->graph;
	bool from_entry = false;

	for (FunctionId id = 0; id < graph->function_count; id++) {
		if (graph->functions[id].flags & FUNCTION_ANY_TIME && can_crash_in(analysis, id))
			return false;
		from_entry |= graph->functions[id].flags & FUNCTION_ENTRY && can_crash_in(analysis, id);
	}
	for (NodeId id = 0; id < graph->node_count; id++)
		if (starts_rival(analysis, id))
			return false;
	return from_entry;
}

static void spare_successors(const Analysis *analysis, NodeId node, GArray *work)
{
	SPAN_FOR_EACH(i, analysis->graph->nodes[node].successors) {
		NodeId next = analysis->graph->links[i];

		if (!analysis->spared[next])
			g_array_append_val(work, next);
		analysis->spared[next] = true;
	}
}

/*
 * Spares the rest of the site's function, as the code generator may move a faulting access down, and all that it calls
 * there. With `for_good`, also all that can follow its return.
 */
static void spare_after_sites(const Analysis *analysis, bool for_good)
{
	const Graph *graph = analysis->graph;
	g_autofree bool *returned = g_new0(bool, graph->function_count);
	g_autofree bool *called = g_new0(bool, graph->function_count);
	g_autoptr(GArray) work = numbers_new();

	for (NodeId node = 0; node < graph->node_count; node++)
		if (analysis->prospects->site[node] & analysis->contexts[graph->nodes[node].function].progress)
			g_array_append_val(work, node);
	while (work->len) {
		NodeId node = numbers_pop(work);
		FunctionId function = graph->nodes[node].function;

		spare_successors(analysis, node, work);
		if (analysis->spared[node])
			SPAN_FOR_EACH(i, graph->nodes[node].callees)
				mark_callees(graph, graph->links[i], called);
		if (!for_good || returned[function])
			continue;
		returned[function] = true;
		SPAN_FOR_EACH(i, graph->functions[function].callers)
			g_array_append_val(work, graph->links[i]);
	}
	for (NodeId node = 0; for_good && node < graph->node_count; node++)
		analysis->spared[node] |= called[graph->nodes[node].function];
}

/* A finding is also confirmed by a later crash, on memory that was allocated or freed at its place. */
static bool may_match_later(const Target *target)
{
	const uint32_t at_once = 1u << FAULT_STACK_BUFFER_OVERFLOW | 1u << FAULT_GLOBAL_OVERFLOW | 1u << FAULT_SEGV |
				 1u << FAULT_ABORT | 1u << FAULT_FPE | 1u << FAULT_UNDEFINED |
				 1u << FAULT_STACK_EXHAUSTION;

	for (unsigned i = 0; i < target->findings->len; i++) {
		const Finding *finding = target->findings->pdata[i];

		if (!finding->kinds || finding->kinds & ~at_once)
			return true;
	}
	return false;
}

static bool has_living_caller(const Analysis *analysis, FunctionId function)
{
	SPAN_FOR_EACH(i, analysis->graph->functions[function].callers) {
		NodeId caller = analysis->graph->links[i];

		if (analysis->prospects->hopeful[caller] &
		    analysis->contexts[analysis->graph->nodes[caller].function].progress)
			return true;
	}
	return false;
}

/* Adds the first dead nodes with a slot on each path through a function. */
static void add_frontier(const Analysis *analysis, FunctionId function, Context context, unsigned depth)
{
	const Graph *graph = analysis->graph;
	Span nodes = graph->functions[function].nodes;

	if (context.recovers || !context.progress || !nodes.count ||
	    graph->functions[function].flags & FUNCTION_OUTSIDE)
		return;
	if (!is_alive(analysis, nodes.first, context) && !has_living_caller(analysis, function))
		return;

	g_autofree bool *seen = g_new0(bool, nodes.count);
	g_autoptr(GArray) work = numbers_new();
	g_array_append_val(work, nodes.first);
	while (work->len) {
		NodeId node = numbers_pop(work);

		/* Ending a run there would only hide a crash. */
		if (seen[node - nodes.first] || graph->nodes[node].flags & NODE_REPORTS_FAULT)
			continue;
		seen[node - nodes.first] = true;
		if (is_alive(analysis, node, context) || !graph->nodes[node].slots.count)
			g_array_append_vals(work, graph->links + graph->nodes[node].successors.first,
					    graph->nodes[node].successors.count);
		else if (depth == 0 || is_alive(analysis, node, analysis->contexts[function]))
			g_array_append_vals(analysis->dead_ends, &(DeadEnd){ node, depth }, 1);
	}
}

/* Under the steps of the state the callers are known, so more can be ruled out than for all callers at once. */
static void add_keyed_frontiers(const Analysis *analysis, const GArray *steps)
{
	const Graph *graph = analysis->graph;
	Context context = { 0 };

	ARRAY_FOR_EACH(NodeId, node, g_array_index(steps, Step, 0).nodes)
		widen(&context, analysis->contexts[graph->nodes[*node].function]);
	for (unsigned depth = 1; depth < steps->len && g_array_index(steps, Step, depth).direct; depth++) {
		g_autoptr(GArray) functions = numbers_new();
		Context inner = { 0 };

		ARRAY_FOR_EACH(NodeId, node, g_array_index(steps, Step, depth - 1).nodes)
			widen(&inner, callee_context(analysis, *node, context));
		context = inner;
		ARRAY_FOR_EACH(NodeId, node, g_array_index(steps, Step, depth).nodes)
			numbers_add(functions, graph->nodes[*node].function);
		ARRAY_FOR_EACH(FunctionId, function, functions)
			add_frontier(analysis, *function, context, depth);
	}
}

static bool can_rule_out(const Graph *graph, const Target *target)
{
	return target->standing == TARGET_REACHABLE && !(graph->flags & (GRAPH_SWITCHES_CONTEXTS | GRAPH_INCOMPLETE));
}

/* `prospects` may be NULL. `steps` are those of the one target's last state, or NULL for many targets. */
static GArray *find_dead_ends(const Graph *graph, const Prospects *prospects, bool matches_later, const GArray *steps)
{
	GArray *found = g_array_new(false, false, sizeof(DeadEnd));

	if (!prospects)
		return found;

	g_autofree Context *contexts = g_new0(Context, graph->function_count);
	g_autofree bool *spared = g_new0(bool, graph->node_count);
	Analysis analysis = { graph, prospects, contexts, spared, found };
	find_contexts(&analysis);
	if (!edges_suffice(&analysis))
		return found;
	spare_after_sites(&analysis, matches_later);
	for (FunctionId id = 0; id < graph->function_count; id++)
		add_frontier(&analysis, id, contexts[id], 0);
	if (steps)
		add_keyed_frontiers(&analysis, steps);
	return found;
}

GArray *dead_ends(const Graph *graph, const Target *target)
{
	g_autoptr(Prospects) prospects = can_rule_out(graph, target) ? prospects_new(graph, target) : NULL;

	return find_dead_ends(graph, prospects, may_match_later(target), target_last_state(target)->steps);
}

GArray *shared_dead_ends(const Graph *graph, const GPtrArray *targets)
{
	bool is_possible = targets->len > 0, matches_later = false;

	for (unsigned i = 0; i < targets->len; i++) {
		is_possible &= can_rule_out(graph, targets->pdata[i]);
		matches_later |= may_match_later(targets->pdata[i]);
	}

	g_autoptr(Prospects) prospects = is_possible ? prospects_of_sites(graph, targets) : NULL;
	return find_dead_ends(graph, prospects, matches_later, NULL);
}
