#include "tracer.h"

#include "arrays.h"
#include "machine.h"

struct Tracer {
	Executor *executor;
	Instrumentation instrumentation;
	GArray *counted, *hooks, *fault_hooks;
	GArray *at_start; /* the counters that start-up hits */
	GArray *path, *compares;
	RunOptions options;
	Trace trace;
	uint64_t runs;
};

static void mark_steps(bool *marks, const Target *target)
{
	ARRAY_FOR_EACH(NodeId, node, target_arrivals(target))
		marks[*node] = true;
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

static GArray *hooks_to_log(const Graph *graph, const GArray *fault_hooks)
{
	GArray *hooks = g_array_new(FALSE, FALSE, sizeof(LiveHook));

	for (HookId id = 0; id < graph->hook_count; id++) {
		HookKind kind = graph->hooks[id].kind;
		LiveHook hook = { id, USE_LOG, id };

		if (kind == HOOK_COMPARE || kind == HOOK_SWITCH || kind == HOOK_BYTES)
			g_array_append_val(hooks, hook);
	}
	for (unsigned i = 0; i < fault_hooks->len; i++)
		g_array_append_vals(hooks, (LiveHook[]){ live_fault_hook(fault_hooks, i, SLOTS_OF_TRACKER) }, 1);
	return hooks;
}

Tracer *tracer_new(const Launch *launch, const Graph *graph, const GPtrArray *targets, GError **error)
{
	Executor *executor = executor_new(launch, error);

	if (!executor)
		return NULL;

	Tracer *tracer = g_new0(Tracer, 1);
	tracer->executor = executor;
	tracer->counted = nodes_to_count(graph, targets);
	tracer->fault_hooks = fault_hooks(graph, targets);
	tracer->hooks = hooks_to_log(graph, tracer->fault_hooks);
	tracer->at_start = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	tracer->path = g_array_new(FALSE, FALSE, sizeof(NodeId));
	tracer->compares = g_array_new(FALSE, FALSE, sizeof(Compare));
	tracer->instrumentation = (Instrumentation){
		.graph = graph,
		.counted = (const NodeId *)tracer->counted->data,
		.counter_count = tracer->counted->len,
		.hooks = tracer->hooks,
		.is_tracing = true,
	};
	return tracer;
}

void tracer_free(Tracer *tracer)
{
	executor_free(tracer->executor);
	g_array_unref(tracer->counted);
	g_array_unref(tracer->hooks);
	g_array_unref(tracer->fault_hooks);
	g_array_unref(tracer->at_start);
	g_array_unref(tracer->path);
	g_array_unref(tracer->compares);
	g_free(tracer);
}

bool tracer_start(Tracer *tracer, const Tracking *tracking, GError **error)
{
	tracer->instrumentation.tracking = tracking;
	if (!executor_start(tracer->executor, &tracer->instrumentation, error))
		return false;
	g_array_set_size(tracer->at_start, 0);
	FOR_EACH_HIT(i, &executor_channel(tracer->executor)->run, tracer->counted->len)
		g_array_append_val(tracer->at_start, i);
	return true;
}

void tracer_configure(Tracer *tracer, RunMode mode, double timeout)
{
	tracer->options.mode = mode;
	tracer->options.timeout = timeout;
}

Executor *tracer_executor(const Tracer *tracer)
{
	return tracer->executor;
}

const GArray *tracer_fault_hooks(const Tracer *tracer)
{
	return tracer->fault_hooks;
}

GArray *tracer_start_up(const Tracer *tracer)
{
	GArray *nodes = numbers_new();

	ARRAY_FOR_EACH(uint32_t, counter, tracer->at_start)
		g_array_append_val(nodes, g_array_index(tracer->counted, NodeId, *counter));
	return nodes;
}

static Path read_path(Tracer *tracer)
{
	FeedbackMaps *run = &executor_channel(tracer->executor)->run;

	for (unsigned i = 0; i < tracer->at_start->len; i++)
		run->counters[g_array_index(tracer->at_start, uint32_t, i)] |= 1;
	g_array_set_size(tracer->path, 0);
	FOR_EACH_HIT(i, run, tracer->counted->len)
		g_array_append_val(tracer->path, g_array_index(tracer->counted, NodeId, i));
	return (Path){ (const NodeId *)tracer->path->data, tracer->path->len };
}

static bool run(Tracer *tracer, Input input, RunResult *result, GError **error)
{
	tracer->runs++;
	return !*error && executor_run_one(tracer->executor, input, &tracer->options, result, error);
}

const Trace *tracer_run(Tracer *tracer, Input input, TraceWhat what, GError **error)
{
	const Tracking *tracking = tracer->instrumentation.tracking;
	double work_before = executor_work(tracer->executor), time_before = executor_time(tracer->executor);
	RunResult result;

	tracer->options.logged_hooks = (Span){ 0, 0 };
	tracer->options.ends_lost_runs = what == TRACE_TO_DEAD_END;
	if (!run(tracer, input, &result, error))
		return NULL;

	struct tracker_execution execution = *executor_execution(tracer->executor);
	double cost = executor_work(tracer->executor) - work_before;
	tracer->trace = (Trace){
		.outcome = result.outcome,
		.path = read_path(tracer),
		.dead_end = execution.ended_by ? tracking_event_node(tracking, execution.ended_by - 1) : GRAPH_NONE,
		.cost = MAX(cost, 0),
		.seconds = executor_time(tracer->executor) - time_before,
		.was_unrewindable = result.unrewindable_runs,
	};
	for (unsigned i = 0; i < tracking->target_count; i++)
		tracer->trace.progress[i] = progress_from_tracker(tracking, i, &execution);
	return &tracer->trace;
}

static gint compare_orders(gconstpointer a, gconstpointer b)
{
	const Compare *x = a, *y = b;

	return (x->order > y->order) - (x->order < y->order);
}

static void log_margins(const Tracer *tracer, Span hooks, GArray *log)
{
	for (unsigned i = 0; i < tracer->fault_hooks->len; i++) {
		Margin margin = executor_channel(tracer->executor)->margins[i];
		Compare entry = { .hook = g_array_index(tracer->fault_hooks, FaultHook, i).hook,
				  .lengths = { sizeof(uint64_t), sizeof(uint64_t) } };

		for (; entry.occurrence < MARGIN_SIDES && entry.hook - hooks.first < hooks.count; entry.occurrence++) {
			for (unsigned side = 0; side < 2; side++)
				memcpy(entry.operands[side], &margin.operands[entry.occurrence][side],
				       sizeof(uint64_t));
			if (margin.has_side[entry.occurrence])
				g_array_append_val(log, entry);
		}
	}
}

const GArray *tracer_log_compares(Tracer *tracer, Input input, Span hooks, GError **error)
{
	return tracer_log_from(tracer, input, hooks, 0, error);
}

const GArray *tracer_log_from(Tracer *tracer, Input input, Span hooks, uint16_t occurrence, GError **error)
{
	const Channel *channel = executor_channel(tracer->executor);
	GArray *log = g_array_set_size(tracer->compares, 0);
	bool is_sorted = true;
	RunResult result;

	tracer->options.logged_hooks = hooks;
	tracer->options.first_logged_occurrence = occurrence;
	tracer->options.ends_lost_runs = false;
	if (!hooks.count || !run(tracer, input, &result, error))
		return log;

	/* The program can overwrite the log, so each comparison is copied before it is checked. */
	for (uint32_t i = 0, last_order = 0; i < MIN(channel->compare_count, CHANNEL_MAX_COMPARES); i++) {
		Compare compare = channel->compares[i];

		if (compare.hook - hooks.first >= hooks.count || compare.lengths[0] > CHANNEL_OPERAND_BYTES ||
		    compare.lengths[1] > CHANNEL_OPERAND_BYTES)
			continue;
		is_sorted &= compare.order >= last_order;
		last_order = compare.order;
		g_array_append_val(log, compare);
	}
	if (!is_sorted)
		g_array_sort(log, compare_orders);
	log_margins(tracer, hooks, log);
	tracer->trace.outcome = result.outcome;
	return log;
}

Recording *tracer_record(Tracer *tracer, Input input, GError **error)
{
	const Graph *graph = tracer->instrumentation.graph;
	const Trace *trace = tracer_run(tracer, input, TRACE_PATH, error);

	if (!trace)
		return NULL;

	Recording *recording = g_new(Recording, 1);
	recording->trace = *trace;
	recording->nodes = g_array_copy(tracer->path);
	recording->trace.path.nodes = (const NodeId *)recording->nodes->data;
	recording->run = (RunRecord){ graph, recording->trace.path,
				      g_array_copy((GArray *)tracer_log_compares(
					      tracer, input, (Span){ 0, graph->hook_count }, error)) };
	return recording;
}

void recording_free(Recording *recording)
{
	g_array_unref((GArray *)recording->run.log);
	g_array_unref(recording->nodes);
	g_free(recording);
}

uint32_t tracer_count(const Tracer *tracer, NodeId block)
{
	return executor_channel(tracer->executor)->wide_counters[index_from_key(tracer->counted, block)];
}

RunOutcome tracer_last_outcome(const Tracer *tracer)
{
	return tracer->trace.outcome;
}

uint64_t tracer_runs(const Tracer *tracer)
{
	return tracer->runs;
}
