/* Makes a goal of one of the comparisons that decide an obstacle. */
#include "arrays.h"
#include "numeric.h"
#include "static/targets/nodes.h"

static void add_swaps(Goal *goal, const RunRecord *run, const Comparison *choice)
{
	uint64_t operands[2];

	ARRAY_FOR_EACH(Compare, entry, run->log) {
		if (entry->hook != choice->hook || goal->swap_count == MAX_SWAPS)
			continue;
		comparison_operands(run->graph, choice, entry, operands);
		goal->swaps[goal->swap_count++] =
			(Swap){ operands[0], operands[1], comparison_width(run->graph, choice) };
	}
}

Goal goal_among(const RunRecord *run, const Comparison *comparison, const GArray *deciding)
{
	const Graph *graph = run->graph;
	Goal goal = { .comparison = *comparison };
	Span hooks = block_hooks(graph, node_block_end(graph, comparison->node));

	SPAN_FOR_EACH(hook, hooks) {
		bool is_kept = graph->hooks[hook].kind == HOOK_COMPARE && goal.kept_count < MAX_KEPT;

		ARRAY_FOR_EACH(Comparison, other, deciding)
			is_kept &= other->hook != hook;
		if (is_kept)
			goal.kept[goal.kept_count++] = hook;
	}
	ARRAY_FOR_EACH(Comparison, other, deciding)
		if (other > comparison && other->has_constant && other->hook != comparison->hook && !goal.swap_count)
			add_swaps(&goal, run, other);
	return goal;
}
