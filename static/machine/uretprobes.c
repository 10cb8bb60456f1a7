/* Where a uretprobe is safe. It replaces a return address, which whatever unwinds the stack then cannot read. */
#include "machine.h"
#include "static/targets/nodes.h"
#include "targets.h"

/* Parts of the names of functions that throw, jump or walk up the stack. Any of the C++ library may throw. */
static const char *const unwinders[] = {
	"_Z", "throw", "_Unwind_", "longjmp", "pthread_exit", "thrd_exit", "backtrace"
};

static bool unwinds(const Graph *graph, const Node *node)
{
	for (size_t i = 0; node->library_callee != GRAPH_NONE && i < G_N_ELEMENTS(unwinders); i++)
		if (strstr(graph_string(graph, node->library_callee), unwinders[i]))
			return true;
	return false;
}

static const char *obstacle_of(const Graph *graph, FunctionId function)
{
	const Probe *first = machine_first_probe(graph, function_entry(graph, function));
	g_autofree bool *is_called = g_new0(bool, graph->function_count);

	if (graph->functions[function].flags & FUNCTION_ENTRY)
		return "it lasts for the whole run";
	if (graph->flags & (GRAPH_SWITCHES_CONTEXTS | GRAPH_INCOMPLETE))
		return graph->flags & GRAPH_INCOMPLETE ? "some code may not be decoded" : "the program has coroutines";
	SPAN_FOR_EACH(node, graph->functions[function].nodes)
		SPAN_FOR_EACH(i, graph->nodes[node].callees)
			mark_callees(graph, graph->links[i], is_called);
	for (NodeId id = 0; id < graph->node_count; id++) {
		const Node *node = &graph->nodes[id];

		if (node_calls_any(graph, id, (const char *[]){ "pthread_cancel", NULL }))
			return "the program cancels threads";
		if (!is_called[node->function] && node->function != function)
			continue;
		if (graph->functions[node->function].flags & FUNCTION_OUTSIDE)
			return "it may call code that is not known";
		if (unwinds(graph, node))
			return "an exception or a longjmp may cross it";
	}
	if (is_called[function])
		return "it may recurse";
	return first && first->emulated && first->frame_offset == sizeof(uint64_t)
		       ? NULL
		       : "the kernel would have to single-step its first instruction";
}

const char *step_uretprobe_obstacle(const Graph *graph, const Step *step)
{
	g_autoptr(GArray) functions = numbers_new();
	const char *obstacle = NULL;

	ARRAY_FOR_EACH(NodeId, node, step->nodes)
		numbers_add(functions, graph->nodes[*node].function);
	ARRAY_FOR_EACH(FunctionId, function, functions)
		obstacle = obstacle ?: obstacle_of(graph, *function);
	return obstacle;
}
