/* Keeps the hooks that watch operands in hot loops to a small share of the fuzzing binary's time. */
#include "arrays.h"
#include "executors.h"
#include "static/targets/nodes.h"

/* Seconds for one call of a hook, and the share of the time that all of them may take. */
#define HOOK_COST 4e-9
#define HOOK_SHARE 0.05

/* The hooks that are nearest a site come first, and so many of them stay whatever they cost. */
#define ALWAYS_KEPT 2

static bool watches_operands(const Graph *graph, const LiveHook *hook)
{
	return hook->use == USE_MAXIMISE && graph->hooks[hook->hook].kind != HOOK_ENTRY;
}

void executors_count_hook_calls(const Executors *executors, double *calls)
{
	const Fuzzer *fuzzer = executors->fuzzer;
	const GArray *hooks = fuzzer->instrumentation.hooks;

	for (unsigned i = 0; i < hooks->len; i++) {
		const LiveHook *hook = &g_array_index(hooks, LiveHook, i);

		if (watches_operands(fuzzer->graph, hook))
			calls[i] += tracer_count(fuzzer->tracer,
						 node_block(fuzzer->graph, fuzzer->graph->hooks[hook->hook].node));
	}
}

void executors_choose_hooks(Executors *executors, const double *calls, size_t runs)
{
	const Fuzzer *fuzzer = executors->fuzzer;
	const GArray *wanted = fuzzer->instrumentation.hooks;
	g_autoptr(GArray) earlier = g_array_copy(executors->hooks);
	double budget = (double)runs * executors->run_time * HOOK_SHARE / HOOK_COST;
	unsigned watchers = 0;

	/* The executor has borrowed the array, for when it must start the program again. */
	g_array_set_size(executors->hooks, 0);
	for (unsigned i = 0; i < wanted->len; i++) {
		const LiveHook *hook = &g_array_index(wanted, LiveHook, i);

		if (watches_operands(fuzzer->graph, hook) && watchers++ >= ALWAYS_KEPT &&
		    calls[i] > MAX(budget, (double)runs))
			continue;
		budget -= calls[i];
		g_array_append_val(executors->hooks, *hook);
	}
	executors->has_other_hooks |=
		earlier->len != executors->hooks->len ||
		(earlier->len && memcmp(earlier->data, executors->hooks->data, earlier->len * sizeof(LiveHook)) != 0);
}
