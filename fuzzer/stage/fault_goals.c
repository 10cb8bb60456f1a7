#include "fault_goals.h"

#include "arrays.h"

/* Of the comparisons that keep a pointer from being null, the likeliest so many are tried. */
#define MAX_NULL_GOALS 8

const Compare *last_entry(const GArray *log, HookId hook)
{
	for (unsigned i = log->len; i-- > 0;)
		if (g_array_index(log, Compare, i).hook == hook)
			return &g_array_index(log, Compare, i);
	return NULL;
}

void add_unmet_goal(const GoalList *listing, Goal goal)
{
	const Compare *entry = comparison_entry(listing->recording->run.log, &goal.comparison);

	if (entry && !comparison_is_met(listing->recording->run.graph, &goal.comparison, entry))
		g_array_append_val(listing->goals, goal);
}

static void list_fault(const GoalList *listing, const FaultHook *fault, const Report *report, bool uses_numbers)
{
	const Compare *entry = last_entry(listing->recording->run.log, fault->hook);

	if (!entry)
		return;

	g_autoptr(GArray) failures =
		fault_comparisons(listing->recording->run.graph, fault, entry, uses_numbers ? report : NULL);
	ARRAY_FOR_EACH(Comparison, comparison, failures)
		add_unmet_goal(listing, (Goal){ .comparison = *comparison, .wants_room = true });
}

static void list_null_pointer(const GoalList *listing, const FaultHook *fault)
{
	g_autoptr(GArray) deciding = comparisons_against_null(&listing->recording->run, fault->hook);

	for (unsigned i = 0; i < MIN(deciding->len, MAX_NULL_GOALS); i++)
		if (g_array_index(deciding, Comparison, i).hook != GRAPH_NONE)
			add_unmet_goal(listing, (Goal){ .comparison = g_array_index(deciding, Comparison, i) });
}

void list_fault_goals(const Fuzzer *fuzzer, const GoalList *listing)
{
	ARRAY_FOR_EACH(FaultHook, fault, tracer_fault_hooks(fuzzer->tracer)) {
		const Report *report = ((const Target *)fuzzer->direction.targets->pdata[fault->target])->report;

		if (fuzzer->direction.triggered[fault->target])
			continue;
		list_fault(listing, fault, report, fuzzer->config->techniques.report_numbers);
		if (fault->measure == MEASURE_HEADROOM && (!report || report->kind == FAULT_SEGV))
			list_null_pointer(listing, fault);
	}
}
