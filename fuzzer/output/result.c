#include "result.h"

#include "deciding.h"
#include "fuzzer/exec/clock.h"

/* Crashes are told apart by their kind and this many frames. */
#define GROUPING_FRAMES 5

/* Seconds. Each explanation is a search of the graph, and there may be thousands of findings. */
#define EXPLAINING_TIME 3.0

static void other_crash_free(gpointer data)
{
	OtherCrash *crash = data;

	g_array_unref(crash->frames);
	g_free(crash->difference);
	g_free(crash->input);
	json_decref(crash->confirmed);
	json_decref(crash->needs);
	g_free(crash);
}

Result *result_new(const Plan *plan)
{
	static const Verdict at_first[] = {
		[TARGET_REACHABLE] = VERDICT_NOT_REACHED,
		[TARGET_NO_STATIC_PATH] = VERDICT_NO_STATIC_PATH,
		[TARGET_NOT_BUILT] = VERDICT_NOT_BUILT,
	};
	const GPtrArray *targets = plan->targets;
	Result *result = g_new0(Result, 1);

	result->graph = plan->graph;
	result->follows_branches = plan->config->techniques.deciding_comparison;
	result->tracker = plan->config->campaign.tracker == TRACKER_PROCESS ? "process" : "ebpf";
	result->executor = "fork";
	result->has_drafted_harness = json_object_get(plan->needs, "harness");
	result->target_count = targets->len;
	result->targets = g_new0(TargetResult, targets->len);
	result->other_crashes = g_ptr_array_new_with_free_func(other_crash_free);
	for (unsigned i = 0; i < targets->len; i++) {
		result->targets[i].target = targets->pdata[i];
		result->targets[i].verdict = at_first[result->targets[i].target->standing];
	}
	return result;
}

void result_free(Result *result)
{
	for (size_t i = 0; i < result->target_count; i++) {
		g_free(result->targets[i].input);
		result_set_explanation(&result->targets[i], NULL, NULL);
		json_decref(result->targets[i].confirmed);
		json_decref(result->targets[i].reasons);
		json_decref(result->targets[i].needs);
		g_clear_pointer(&result->targets[i].best_path, g_array_unref);
	}
	g_free(result->targets);
	g_ptr_array_unref(result->other_crashes);
	g_free(result);
}

/* The frame of the last step that the run took. */
static Frame furthest_frame(const Target *target, Progress progress)
{
	unsigned index = progress.state, steps = progress.steps;

	while (!steps && index > 0)
		steps = g_array_index(target->states, TargetState, --index).steps->len;
	if (!steps)
		return (Frame){ 0 };

	const TargetState *state = &g_array_index(target->states, TargetState, index);
	return target_frame_place(
		&g_array_index(state->frames, TargetFrame, g_array_index(state->steps, Step, steps - 1).frame));
}

void result_note_progress(TargetResult *result, Progress progress, GArray *path)
{
	result->best_state_score = MAX(result->best_state_score, progress.score);
	result->states_reached = MAX(result->states_reached, progress.states_reached);
	if (result->best_path && progress.closeness <= result->best.closeness)
		return;
	result->best = progress;
	result->furthest_frame = furthest_frame(result->target, progress);
	g_clear_pointer(&result->best_path, g_array_unref);
	result->best_path = path ? g_array_ref(path) : NULL;
}

void result_note_hits(TargetResult *result, uint64_t hits)
{
	result->hits = hits;
	if (!hits || result->verdict <= VERDICT_REACHED)
		return;
	result->verdict = VERDICT_REACHED;
	result_set_explanation(result, NULL, NULL);
}

void result_set_explanation(TargetResult *result, json_t *explanation, char *nearest_input)
{
	const json_t *branch = json_object_get(explanation, "blocking_branch");

	json_decref(result->explanation);
	g_free(result->nearest_input);
	result->explanation = explanation;
	result->nearest_input = nearest_input;
	if (json_is_object(branch))
		result->blocking_branch = frame_from_json(branch);
}

void result_set_needs(TargetResult *result, const json_t *needs)
{
	json_decref(result->needs);
	result->needs = json_deep_copy(needs);
}

static bool is_same_place(const GArray *a, const GArray *b)
{
	for (unsigned i = 0; a->len == b->len && i < a->len; i++) {
		const Frame *x = &g_array_index(a, Frame, i), *y = &g_array_index(b, Frame, i);

		if (x->function != y->function || x->file != y->file || x->line != y->line)
			return false;
	}
	return a->len == b->len;
}

/* The report that is near the target, or else the last, at which the run ended. */
static const Report *telling_report(const GPtrArray *reports, const Target *near)
{
	for (unsigned i = 0; near && i < reports->len; i++)
		if (target_match(near, reports->pdata[i]) != MATCH_NONE)
			return reports->pdata[i];
	return reports->len ? reports->pdata[reports->len - 1] : NULL;
}

OtherCrash *result_count_crash(Result *result, FaultKind kind, const Frame *frames, unsigned count)
{
	g_autoptr(GArray) place =
		g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Frame)), frames, MIN(count, GROUPING_FRAMES));

	for (unsigned i = 0; i < result->other_crashes->len; i++) {
		OtherCrash *known = result->other_crashes->pdata[i];

		if (known->kind == kind && is_same_place(known->frames, place)) {
			known->count++;
			return known;
		}
	}

	OtherCrash *group = g_new(OtherCrash, 1);
	*group = (OtherCrash){ .kind = kind, .frames = g_steal_pointer(&place), .count = 1 };
	g_ptr_array_add(result->other_crashes, group);
	return group;
}

OtherCrash *result_note_other_crash(Result *result, const GPtrArray *reports, const Target *near)
{
	const Report *crash = telling_report(reports, near);
	const Stack *stack = crash ? report_stack(crash, ROLE_FAULT) ?: report_stack(crash, ROLE_ALLOC) : NULL;
	OtherCrash *group =
		result_count_crash(result, crash ? crash->kind : FAULT_UNKNOWN,
				   stack ? (const Frame *)stack->frames->data : NULL, stack ? stack->frames->len : 0);

	if (group->count == 1) {
		group->near = near;
		group->difference = near && crash ? target_difference(near, crash) : NULL;
	}
	return group;
}

/* Such as a line, or a finding with no flow. */
static bool is_only_a_site(const Target *target)
{
	return target->states->len == 1 && g_array_index(target->states, TargetState, 0).steps->len == 1;
}

static void estimate_progress(TargetResult *result, Path path)
{
	result_note_progress(result, progress_from_path(result->target, path), NULL);
}

/* Returns whether the path shows one. */
static bool find_blocking_branch(TargetResult *result, const Result *whole, Path path)
{
	const Graph *graph = whole->graph;
	Turn turn = blocking_branch(graph, result->target, result->best.state, path);

	if (turn.branch == GRAPH_NONE)
		return false;

	g_autoptr(GArray) deciding =
		deciding_comparisons(&(RunRecord){ graph, path, NULL }, turn.way, whole->follows_branches);
	result->blocked_way = turn.way;
	result->blocking_branch = deciding->len ? comparison_frame(graph, (const Comparison *)deciding->data)
						: node_frame(graph, turn.branch);
	return true;
}

static void explain(TargetResult *result, const Result *whole, Path all_code)
{
	const Target *target = result->target;

	/* The runs that got there may all have crashed, and those leave no path. */
	if (result->hits && is_only_a_site(target) && target_arrivals(target)->len == target_sites(target)->len)
		estimate_progress(result, (Path){ (const NodeId *)target_sites(target)->data, 1 });
	else if (!result->best_path)
		estimate_progress(result, all_code);
	if (result->best.score == 1 || verdict_is_triggered(result->verdict))
		return;

	/* All runs together show the frontier, unless they took each step, though never in one stack. */
	if (!find_blocking_branch(result, whole, all_code) && result->best_path)
		find_blocking_branch(result, whole,
				     (Path){ (const NodeId *)result->best_path->data, result->best_path->len });
}

void result_explain(Result *result, bool (*covers)(const void *context, NodeId node), const void *context)
{
	g_autoptr(GArray) covered = g_array_new(FALSE, FALSE, sizeof(NodeId));

	for (NodeId node = 0; node < result->graph->node_count; node++)
		if (covers(context, node))
			g_array_append_val(covered, node);

	Path all_code = { (const NodeId *)covered->data, covered->len };
	double deadline = clock_now() + EXPLAINING_TIME;
	for (size_t i = 0; i < result->target_count && clock_now() < deadline; i++)
		if (result->targets[i].verdict <= VERDICT_NOT_REACHED && target_sites(result->targets[i].target))
			explain(&result->targets[i], result, all_code);
}

size_t result_count_triggered(const Result *result)
{
	size_t count = 0;

	for (size_t i = 0; i < result->target_count; i++)
		count += verdict_is_triggered(result->targets[i].verdict);
	return count;
}

size_t result_count_new_crashes(const Result *result)
{
	size_t count = 0;

	for (unsigned i = 0; i < result->other_crashes->len; i++)
		count += ((const OtherCrash *)result->other_crashes->pdata[i])->is_new;
	return count;
}

int result_status(const Result *result, bool check)
{
	size_t found = result_count_new_crashes(result) + (result->base && check ? 0 : result_count_triggered(result));

	return (found > 0) == check;
}
