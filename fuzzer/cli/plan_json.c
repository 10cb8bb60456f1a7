#include "plan_json.h"

#include "fuzzer/output/json_text.h"
#include "machine.h"
#include "plan.h"
#include "static/targets/nodes.h"

/* Findings whose dead ends are worked out, at most. Each costs a pass over the graph; a campaign pays it on demand. */
#define MAX_FLOWS_PLANNED 20

static json_t *text_or_null(const char *text)
{
	return json_text(text && *text ? text : NULL);
}

static json_t *place_json(Frame place)
{
	return json_pack("{so so si}", "function", text_or_null(place.function), "file", text_or_null(place.file),
			 "line", place.line);
}

static json_t *frame_json(const TargetFrame *frame)
{
	static const char *const resolutions[] = { [FRAME_EXACT] = "exact",
						   [FRAME_MOVED] = "moved",
						   [FRAME_HIDDEN] = "hidden",
						   [FRAME_UNRESOLVED] = "unresolved" };
	json_t *lines = json_array();

	ARRAY_FOR_EACH(unsigned, line, frame->lines)
		if (*line)
			json_array_append_new(lines, json_integer(*line));
	return json_pack("{ss so so so so so}", "resolution", resolutions[frame->resolution], "function",
			 text_or_null(frame->function), "file", text_or_null(frame->file), "lines", lines, "reason",
			 text_or_null(frame->reason), "reported",
			 frame->resolution == FRAME_HIDDEN ? json_null() : place_json(frame->reported));
}

/* NULL if the step's function gets one. */
static const char *why_no_uretprobe(const Plan *plan, const TargetState *state, unsigned depth)
{
	UretprobeChoice choice = plan->config->program.uretprobes;

	if (choice == URETPROBES_OFF)
		return "they are switched off";
	if (choice == URETPROBES_AUTO && config_has_service(plan->config))
		return "a service gets them only with uretprobes = on";
	if (depth + 1 == state->steps->len)
		return "no frame is tracked inside it";
	return step_uretprobe_obstacle(plan->graph, &g_array_index(state->steps, Step, depth));
}

static json_t *probes_json(const Plan *plan, const TargetState *state, bool is_tracked)
{
	const Graph *graph = plan->graph;
	json_t *probes = json_array();

	for (unsigned depth = 0; depth < state->steps->len; depth++) {
		const Step *step = &g_array_index(state->steps, Step, depth);
		const TargetFrame *frame = &g_array_index(state->frames, TargetFrame, step->frame);
		json_t *probe = place_json(target_frame_place(frame));
		unsigned slots = 0;

		ARRAY_FOR_EACH(NodeId, node, step->nodes)
			slots += graph->nodes[*node].slots.count;
		json_object_set_new(probe, "depth", json_integer(depth));
		json_object_set_new(probe, "sites", json_integer(slots));
		if (is_tracked && graph->flags & GRAPH_MACHINE_CODE) {
			const char *why_not = why_no_uretprobe(plan, state, depth);

			json_object_update_new(probe, json_pack("{sb ss?}", "uretprobe", !why_not, "reason", why_not));
		}
		json_array_append_new(probes, probe);
	}
	return probes;
}

static json_t *state_json(const Plan *plan, const TargetState *state, bool is_tracked)
{
	json_t *frames = json_array();

	for (unsigned i = state->frames->len; i-- > 0;)
		json_array_append_new(frames, frame_json(&g_array_index(state->frames, TargetFrame, i)));
	return json_pack("{ss so so}", "role", state_role_name(state->role), "frames", frames, "probes",
			 probes_json(plan, state, is_tracked));
}

typedef struct {
	Frame place;
	unsigned depth;
} PlacedEnd;

static int compare_ends(const void *a, const void *b)
{
	const PlacedEnd *left = a, *right = b;

	if (left->place.file != right->place.file)
		return strcmp(left->place.file, right->place.file);
	if (left->place.line != right->place.line)
		return (int)left->place.line - (int)right->place.line;
	return (int)left->depth - (int)right->depth;
}

static json_t *dead_ends_json(const Graph *graph, const Target *target)
{
	g_autoptr(GArray) ends = dead_ends(graph, target);
	g_autoptr(GArray) placed = g_array_new(false, false, sizeof(PlacedEnd));
	json_t *list = json_array();

	ARRAY_FOR_EACH(DeadEnd, end, ends) {
		PlacedEnd each = { node_frame(graph, end->node), end->depth };

		g_array_append_val(placed, each);
	}
	g_array_sort(placed, compare_ends);
	ARRAY_FOR_EACH(PlacedEnd, end, placed) {
		json_t *place = place_json(end->place);

		json_object_set_new(place, "depth", json_integer(end->depth));
		json_array_append_new(list, place);
	}
	return list;
}

static json_t *target_json(const Plan *plan, const Target *target, bool is_tracked)
{
	static const char *const standings[] = { [TARGET_REACHABLE] = "reachable",
						 [TARGET_NO_STATIC_PATH] = "no-static-path",
						 [TARGET_NOT_BUILT] = "not-built" };
	json_t *json = json_pack("{ss}", "id", target->id), *states = json_array(), *tools = json_texts(target->tools);

	ARRAY_FOR_EACH(TargetState, state, target->states)
		json_array_append_new(states, state_json(plan, state, is_tracked));
	json_object_update_new(
		json, place_json((Frame){ .function = target->function, .file = target->file, .line = target->line }));
	json_object_update_new(json, json_pack("{ss? sf so ss so so}", "kind",
					       target->report ? fault_kind_name(target->report->kind) : NULL, "score",
					       target->score, "tools", tools, "standing", standings[target->standing],
					       "states", states, "dead_ends",
					       is_tracked ? dead_ends_json(plan->graph, target) : json_null()));
	return json;
}

static json_t *required_json(const Graph *graph, const GPtrArray *targets)
{
	g_autofree bool *required = required_functions(graph, targets);
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	unsigned total = 0;

	for (FunctionId id = 0; id < graph->function_count; id++) {
		if (graph->functions[id].flags & FUNCTION_OUTSIDE)
			continue;
		total++;
		if (required[id])
			g_ptr_array_add(sorted, (void *)graph_string(graph, graph->functions[id].name));
	}
	sort_strings(sorted);
	return json_pack("{si si sf so}", "count", sorted->len, "total", total, "share",
			 (double)sorted->len / MAX(total, 1), "functions", json_texts(sorted));
}

static json_t *indirect_calls_json(const Graph *graph)
{
	unsigned calls = 0, edges = 0;

	for (NodeId id = 0; id < graph->node_count; id++) {
		const Node *node = &graph->nodes[id];

		if (!(node->flags & NODE_CALLS_INDIRECTLY) || graph->functions[node->function].flags & FUNCTION_OUTSIDE)
			continue;
		calls++;
		SPAN_FOR_EACH(i, node->callees)
			edges += !(graph->functions[graph->links[i]].flags & FUNCTION_OUTSIDE);
	}
	/* In machine code each leads to the last function, which stands for all whose address is taken. */
	if (graph->flags & GRAPH_MACHINE_CODE)
		edges = calls * graph->nodes[graph->node_count - 1].callees.count;
	return json_pack("{si si sb sb}", "calls", calls, "edges", edges, "points_to", graph->flags & GRAPH_POINTS_TO,
			 "machine_code", graph->flags & GRAPH_MACHINE_CODE);
}

json_t *plan_to_json(const Plan *plan)
{
	json_t *targets = json_array();
	unsigned flows = 0;

	for (unsigned i = 0; i < plan->targets->len; i++) {
		const Target *target = plan->targets->pdata[i];
		bool tracked = target->report || (target->states->len > 1 && flows++ < MAX_FLOWS_PLANNED);

		json_array_append_new(targets, target_json(plan, target, tracked));
	}
	return json_pack("{si so so so so}", "format", 1, "program", text_or_null(plan->program->executable), "targets",
			 targets, "required", required_json(plan->graph, plan->targets), "indirect_calls",
			 indirect_calls_json(plan->graph));
}
