#include "observer.h"

#include "machine.h"

struct Observer {
	Executor *executor;
	Instrumentation instrumentation;
	GArray *counted, *hooks;
	GArray *at_start; /* the counters that start-up hits */
	GArray *path;
	RunOptions options;
	Observation observation;
};

static void mark_steps(bool *marks, const Target *target)
{
	for (unsigned i = 0; i < target->states->len; i++) {
		const GArray *steps = g_array_index(target->states, TargetState, i).steps;

		for (unsigned j = 0; j < steps->len; j++) {
			const GArray *nodes = g_array_index(steps, Step, j).nodes;

			for (unsigned k = 0; k < nodes->len; k++)
				marks[g_array_index(nodes, NodeId, k)] = true;
		}
	}
}

static GArray *nodes_to_count(const Graph *graph, const GPtrArray *targets)
{
	GArray *counted = g_array_new(FALSE, FALSE, sizeof(NodeId));
	g_autofree bool *is_step = g_new0(bool, graph->node_count);

	for (unsigned i = 0; i < targets->len; i++)
		mark_steps(is_step, targets->pdata[i]);
	for (NodeId node = 0; node < graph->node_count; node++)
		if (graph->nodes[node].flags & NODE_STARTS_BLOCK || is_step[node] || graph->flags & GRAPH_MACHINE_CODE)
			g_array_append_val(counted, node);
	return counted;
}

static GArray *comparison_hooks(const Graph *graph)
{
	GArray *hooks = g_array_new(FALSE, FALSE, sizeof(LiveHook));

	for (HookId id = 0; id < graph->hook_count; id++) {
		HookKind kind = graph->hooks[id].kind;
		LiveHook hook = { id, kind == HOOK_BYTES ? ENTRY_LOG_BYTES : ENTRY_LOG_INTEGERS, id };

		if (kind == HOOK_COMPARE || kind == HOOK_SWITCH || kind == HOOK_BYTES)
			g_array_append_val(hooks, hook);
	}
	return hooks;
}

Observer *observer_new(const Launch *launch, const Graph *graph, const GPtrArray *targets, GError **error)
{
	Executor *executor = executor_new(launch, error);

	if (!executor)
		return NULL;

	Observer *observer = g_new0(Observer, 1);
	observer->executor = executor;
	observer->counted = nodes_to_count(graph, targets);
	observer->hooks = comparison_hooks(graph);
	observer->at_start = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	observer->path = g_array_new(FALSE, FALSE, sizeof(NodeId));
	observer->instrumentation = (Instrumentation){
		.graph = graph,
		.counted = (const NodeId *)observer->counted->data,
		.counter_count = observer->counted->len,
		.hooks = observer->hooks,
		.is_full = true,
	};
	return observer;
}

void observer_free(Observer *observer)
{
	executor_free(observer->executor);
	g_array_unref(observer->counted);
	g_array_unref(observer->hooks);
	g_array_unref(observer->at_start);
	g_array_unref(observer->path);
	g_free(observer);
}

bool observer_start(Observer *observer, const Tracking *tracking, GError **error)
{
	observer->instrumentation.tracking = tracking;
	if (!executor_start(observer->executor, &observer->instrumentation, error))
		return false;
	g_array_set_size(observer->at_start, 0);
	FOR_EACH_HIT(i, &executor_channel(observer->executor)->run, observer->counted->len)
		g_array_append_val(observer->at_start, i);
	return true;
}

void observer_configure(Observer *observer, RunMode mode, double timeout)
{
	observer->options.mode = mode;
	observer->options.timeout = timeout;
}

Executor *observer_executor(const Observer *observer)
{
	return observer->executor;
}

static Path read_path(Observer *observer)
{
	Feedback *run = &executor_channel(observer->executor)->run;

	for (unsigned i = 0; i < observer->at_start->len; i++)
		run->counters[g_array_index(observer->at_start, uint32_t, i)] |= 1;
	g_array_set_size(observer->path, 0);
	FOR_EACH_HIT(i, run, observer->counted->len)
		g_array_append_val(observer->path, g_array_index(observer->counted, NodeId, i));
	return (Path){ (const NodeId *)observer->path->data, observer->path->len };
}

const Observation *observer_run(Observer *observer, Input input, ObserveWhat what, GError **error)
{
	const Tracking *tracking = observer->instrumentation.tracking;
	const Channel *channel = executor_channel(observer->executor);
	double work_before = executor_work(observer->executor);
	RunResult result;

	observer->options.logs_compares = what == OBSERVE_COMPARES;
	observer->options.ends_lost_runs = what == OBSERVE_TO_DEAD_END;
	if (*error || !executor_run_one(observer->executor, input, &observer->options, &result, error))
		return NULL;

	struct tracker_execution execution = *executor_execution(observer->executor);
	uint32_t compare_count = what == OBSERVE_COMPARES ? channel->compare_count : 0;
	double cost = executor_work(observer->executor) - work_before;
	observer->observation = (Observation){
		.outcome = result.outcome,
		.path = what == OBSERVE_COMPARES ? (Path){ NULL, 0 } : read_path(observer),
		.dead_end = execution.ended_by ? tracking_event_node(tracking, execution.ended_by - 1) : GRAPH_NONE,
		.cost = MAX(cost, 0),
		.was_unrewindable = result.unrewindable_runs,
		.compares = channel->compares,
		.compare_count = MIN(compare_count, CHANNEL_MAX_COMPARES),
	};
	for (unsigned i = 0; i < tracking->target_count; i++)
		observer->observation.progress[i] = progress_from_tracker(tracking, i, &execution);
	return &observer->observation;
}
