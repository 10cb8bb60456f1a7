#include "inspection.h"

#include "fuzzer/exec/uprobe/probed_program.h"

/* Processor seconds, on top of the configured timeout: every probe is on, however hot its place. */
#define TRACING_TIMEOUT 10.0

static bool hunts_only_leaks(const GPtrArray *targets)
{
	for (unsigned i = 0; i < targets->len; i++) {
		const Target *target = targets->pdata[i];

		for (unsigned j = 0; j < target->findings->len; j++)
			if (((const Finding *)target->findings->pdata[j])->kinds != 1U << FAULT_LEAK)
				return false;
		if (target->report)
			return false;
	}
	return true;
}

bool inspection_start(Inspection *inspection, const Plan *plan, GError **error)
{
	RunOptions options = { .timeout = plan->config->program.timeout + TRACING_TIMEOUT };
	g_autoptr(GPtrArray) built = g_ptr_array_new();

	for (unsigned i = 0; i < plan->targets->len; i++)
		if (target_sites(plan->targets->pdata[i]))
			g_ptr_array_add(built, plan->targets->pdata[i]);
	inspection->mode = plan->config->campaign.executor == EXECUTOR_REWIND ? MODE_REWIND : MODE_FORK;
	inspection->tracking =
		tracking_new(plan->graph, built, plan->config->techniques.early_termination ? built : NULL, NULL);
	if (!(inspection->launch = launch_new(plan, error)))
		return false;
	inspection->launch->hunted |= hunts_only_leaks(plan->targets) << FAULT_LEAK;
	if (!probed_program_attach(inspection->launch, error) ||
	    !(inspection->verifier = verifier_new(inspection->launch, plan->targets, error)) ||
	    !(inspection->tracer = tracer_new(inspection->launch, plan->graph, plan->targets, error)) ||
	    !tracer_start(inspection->tracer, inspection->tracking, error))
		return false;
	verifier_use_tracer(inspection->verifier, plan->graph, inspection->tracer);
	tracer_configure(inspection->tracer, inspection->mode, options.timeout);
	return executor_check_input_is_read(tracer_executor(inspection->tracer), input_of_text("input\n"), &options,
					    error);
}

void inspection_clear(Inspection *inspection)
{
	g_clear_pointer(&inspection->tracer, tracer_free);
	g_clear_pointer(&inspection->verifier, verifier_free);
	g_clear_pointer(&inspection->tracking, tracking_free);
	g_clear_pointer(&inspection->launch, launch_free);
}
