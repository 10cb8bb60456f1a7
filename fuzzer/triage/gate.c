#include "gate.h"

struct Gate {
	Launch launch; /* the changed program's, but for the files */
	Verifier *base, *changed;
};

Gate *gate_new(const Launch *launch, const Plan *plan, Verifier *verifier, GError **error)
{
	g_autofree Gate *gate = g_new(Gate, 1);

	*gate = (Gate){ .launch = *launch, .changed = verifier };
	gate->launch.program = plan->base;
	gate->base = verifier_new(&gate->launch, plan->targets, error);
	return gate->base ? g_steal_pointer(&gate) : NULL;
}

void gate_free(Gate *gate)
{
	verifier_free(gate->base);
	g_free(gate);
}

static bool ends_run(const Report *report)
{
	return report->kind != FAULT_UNDEFINED && report->kind != FAULT_LEAK;
}

static const char *function_of(const Report *report)
{
	const Stack *stack = report_stack(report, ROLE_FAULT) ?: report_stack(report, ROLE_ALLOC);

	return stack && stack->frames->len ? g_array_index(stack->frames, Frame, 0).function : NULL;
}

/* A change may rename or move the code of an old crash, and a base that crashes sooner may hide it. */
static bool is_old(const Report *report, const GPtrArray *of_base)
{
	for (unsigned i = 0; i < of_base->len; i++) {
		const Report *old = of_base->pdata[i];

		if (ends_run(old) || (old->kind == report->kind && function_of(old) == function_of(report)))
			return true;
	}
	return false;
}

static bool has_new_report(const GPtrArray *reports, const GPtrArray *of_base)
{
	for (unsigned i = 0; reports && i < reports->len; i++)
		if (!is_old(reports->pdata[i], of_base))
			return true;
	return false;
}

bool gate_is_new(Gate *gate, Input input, GError **error)
{
	g_autoptr(GPtrArray) reports = verifier_replay(gate->changed, input, false, error);

	/* An old overflow may miss the base's red zones by chance, so that is run with both layouts. */
	for (unsigned i = 0; reports && i < REPLAYS; i++) {
		g_autoptr(GPtrArray) of_base = verifier_replay(gate->base, input, i == 1, error);

		if (!of_base || !has_new_report(reports, of_base))
			return false;
		if (i + 1 < REPLAYS) {
			g_ptr_array_unref(reports);
			reports = verifier_replay(gate->changed, input, false, error);
		}
	}
	return reports;
}
