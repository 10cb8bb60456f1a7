/* Keeps the fuzzing binary's probes to a small share of its time. */
#include "executors.h"
#include "fuzzer/exec/clock.h"

typedef struct {
	double cost;  /* seconds for one hit */
	double share; /* of the time, that the probes are planned to take */
} ProbeKind;

/* A uprobe on a NOP with the tracker's BPF program, and a call to the tracker in the runtime. */
static const ProbeKind uprobes = { 1.5e-6, 0.03 }, hosted_probes = { 2e-8, 0.2 };

/* At this multiple of their share, the hottest probes are dropped. */
#define OVERRUN_FACTOR 2

/* The share of the hottest probe's hits that makes another hot too. */
#define HOT_SHARE 0.8

/* Seconds. A persistent harness that is ended early needs a new process, which pays only for runs longer than this. */
#define WORKER_START_COST 2e-3

static const ProbeKind *kind_of(const Executors *executors, bool is_hosted)
{
	return is_hosted || executors->plan->config->campaign.tracker == TRACKER_PROCESS ? &hosted_probes : &uprobes;
}

/* Makes the probes that are known to be hot too dear for any budget. */
static void price_out_hot(const Executors *executors, const Tracking *tracking, uint32_t *hits)
{
	for (unsigned i = 0; i < tracking->probes->len; i++) {
		NodeProbe probe = g_array_index(tracking->probes, NodeProbe, i);

		if (g_hash_table_contains(executors->hot, GUINT_TO_POINTER(probe.node)))
			hits[probe.first_event] = UINT32_MAX;
	}
}

static Tracking *affordable(const Executors *executors, const uint32_t *hits, size_t runs, bool is_hosted)
{
	const ProbeKind *kind = kind_of(executors, is_hosted);
	bool with_dead_ends =
		executors->fuzzer->runner->options.mode != MODE_LOOP || executors->run_time > WORKER_START_COST;
	double budget = (double)runs * executors->run_time * kind->share / kind->cost;
	Tracking *tracking = tracking_within_budget(executors->tracking, hits, budget, with_dead_ends);

	tracking->is_hosted = is_hosted;
	return tracking;
}

static Tracking *copy_of(const Tracking *tracking, bool is_hosted)
{
	g_autofree uint32_t *no_hits = g_new0(uint32_t, tracking->events->len);
	Tracking *copy = tracking_within_budget(tracking, no_hits, 0, true);

	copy->is_hosted = is_hosted;
	return copy;
}

/*
 * A run of a fast harness can afford hardly one uprobe. The runtime then hosts the tracker, if that follows more
 * steps.
 */
bool executors_choose_probes(Executors *executors, const Input *samples, size_t count, GError **error)
{
	Fuzzer *fuzzer = executors->fuzzer;
	uint32_t *hits = executor_tables(tracer_executor(fuzzer->tracer))->hits;

	/* The executor of an unmodified program retires its own. */
	if (executors->plan->config->program.uses_probes)
		return executors_set_fuzzing_tracking(executors, copy_of(executors->tracking, false), error);
	memset(hits, 0, executors->tracking->events->len * sizeof(*hits));

	g_autofree double *hook_calls = g_new0(double, fuzzer->instrumentation.hooks->len);
	for (size_t i = 0; i < count && executors->tracking->events->len; i++) {
		tracer_run(fuzzer->tracer, samples[i], TRACE_PATH, &fuzzer->runner->error);
		executors_count_hook_calls(executors, hook_calls);
	}
	executors_choose_hooks(executors, hook_calls, count);
	price_out_hot(executors, executors->tracking, hits);

	g_autoptr(Tracking) hosted = affordable(executors, hits, count, true);
	g_autoptr(Tracking) usual = affordable(executors, hits, count, false);
	bool hosts = executors->plan->config->campaign.may_host_tracker &&
		     (executors->prefers_hosting || tracking_count_steps(hosted) > tracking_count_steps(usual));
	return executors_set_fuzzing_tracking(executors, hosts ? g_steal_pointer(&hosted) : g_steal_pointer(&usual),
					      error);
}

static Tracking *without_hottest(Executors *executors)
{
	const Tracking *tracking = executors->fuzzing_tracking;
	const uint32_t *hits = executor_tables(executors->fuzzer->runner->executor)->hits;
	g_autofree uint32_t *prices = g_new0(uint32_t, tracking->events->len);
	uint32_t most = 0;

	for (unsigned i = 0; i < tracking->events->len; i++)
		most = MAX(most, hits[i]);
	for (unsigned i = 0; i < tracking->probes->len; i++) {
		NodeProbe probe = g_array_index(tracking->probes, NodeProbe, i);

		if (hits[probe.first_event] > most * HOT_SHARE)
			g_hash_table_add(executors->hot, GUINT_TO_POINTER(probe.node));
	}
	price_out_hot(executors, tracking, prices);
	return tracking_within_budget(tracking, prices, 0, true);
}

bool executors_keep_probe_budget(Executors *executors, GError **error)
{
	double now = clock_now(), elapsed = now - executors->last_audit.time;
	uint64_t hits = executors_probe_hits(executors);
	const ProbeKind *kind = kind_of(executors, executors->fuzzing_tracking->is_hosted);
	bool is_over =
		(double)(hits - executors->last_audit.hits) * kind->cost > elapsed * kind->share * OVERRUN_FACTOR;
	executors->last_audit.time = now;
	executors->last_audit.hits = hits;
	if (!is_over)
		return true;
	if (kind == &uprobes && executors->plan->config->campaign.may_host_tracker) {
		executors->prefers_hosting = true;
		return executors_set_fuzzing_tracking(executors, copy_of(executors->fuzzing_tracking, true), error);
	}
	return executors_set_fuzzing_tracking(executors, without_hottest(executors), error);
}
