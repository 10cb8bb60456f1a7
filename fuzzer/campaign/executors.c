#include "executors.h"

#include "fuzzer/exec/rewinding.h"

Executors *executors_new(const Plan *plan, const Launch *launch, Fuzzer *fuzzer)
{
	Executors *executors = g_new0(Executors, 1);
	const Config *config = plan->config;

	executors->plan = plan;
	executors->fuzzer = fuzzer;
	executors->tracked = g_ptr_array_new();
	executors->wanted = g_ptr_array_new();
	executors->hooks = g_array_copy(fuzzer->instrumentation.hooks);
	executors->disarmed = g_hash_table_new(NULL, NULL);
	executors->hot = g_hash_table_new(NULL, NULL);
	executors->counts_all_code = !config->techniques.selective_coverage;
	/* A leak check starts a thread, and could not tell which run of a loop had leaked. */
	executors->may_rewind = config->campaign.executor != EXECUTOR_FORK && !launch_hunts(launch, FAULT_LEAK);
	/* UBSan reports each place once in a process, whoever calls it later. */
	executors->may_loop = executors->may_rewind && config->campaign.executor == EXECUTOR_AUTO &&
			      launch->is_harness && !(launch->watches_ubsan && launch_hunts(launch, FAULT_UNDEFINED));
	if (executors->may_rewind && !rewinding_is_possible()) {
		executors->may_rewind = false;
		note("not rewinding, since that needs Linux 6.7, or perf events for page faults; sudo may allow those");
	}
	return executors;
}

void executors_free(Executors *executors)
{
	g_clear_pointer(&executors->tracking, tracking_free);
	g_clear_pointer(&executors->fuzzing_tracking, tracking_free);
	g_ptr_array_unref(executors->tracked);
	g_ptr_array_unref(executors->wanted);
	g_array_unref(executors->hooks);
	g_hash_table_unref(executors->disarmed);
	g_hash_table_unref(executors->hot);
	g_free(executors);
}

uint64_t executors_probe_hits(const Executors *executors)
{
	const uint32_t *hits = executor_tables(executors->fuzzer->runner->executor)->hits;
	uint64_t total = executors->earlier_probe_hits;

	for (unsigned i = 0; executors->fuzzing_tracking && i < executors->fuzzing_tracking->events->len; i++)
		total += hits[i];
	return total;
}

static bool wants_warm_allocator(const Executors *executors)
{
	return executors->may_rewind &&
	       (!executors->run_time || executors->fuzzer->runner->options.mode == MODE_REWIND);
}

static uint32_t counters_wanted(const Executors *executors)
{
	const Layout *layout = executors->fuzzer->direction.layout;

	if (!executors->fuzzer->instrumentation.counts_edges)
		return layout->site_count;
	return executors->counts_all_code ? layout->counted->len : layout->required_count;
}

static bool start_fuzzing_binary(Executors *executors, GError **error)
{
	const Fuzzer *fuzzer = executors->fuzzer;
	const Layout *layout = fuzzer->direction.layout;
	Instrumentation instrumentation = {
		.graph = fuzzer->graph,
		.counted = (const NodeId *)layout->counted->data,
		.counter_count = counters_wanted(executors),
		.site_count = layout->site_count,
		.goal_count = fuzzer->instrumentation.separates_goals ? layout->goal_count : 0,
		.cost_slot = fuzzer->instrumentation.cost_slot,
		.hooks = executors->hooks,
		.tracking = executors->fuzzing_tracking,
		.warms_allocator = wants_warm_allocator(executors),
	};

	executors->has_other_hooks = false;
	executors->is_warm = instrumentation.warms_allocator;
	return runner_start(fuzzer->runner, &instrumentation, error);
}

bool executors_set_fuzzing_tracking(Executors *executors, Tracking *tracking, GError **error)
{
	if (executors->fuzzing_tracking && tracking_equal(executors->fuzzing_tracking, tracking) &&
	    !executors->has_other_hooks && executors->is_warm == wants_warm_allocator(executors)) {
		tracking_free(tracking);
		return true;
	}
	executors->earlier_probe_hits = executors_probe_hits(executors);
	g_clear_pointer(&executors->fuzzing_tracking, tracking_free);
	executors->fuzzing_tracking = tracking;
	return start_fuzzing_binary(executors, error);
}

bool executors_count_all_code(Executors *executors, bool counts_all_code, GError **error)
{
	counts_all_code |= !executors->plan->config->techniques.selective_coverage;
	if (counts_all_code == executors->counts_all_code)
		return true;
	executors->counts_all_code = counts_all_code;
	executors->earlier_probe_hits = executors_probe_hits(executors);
	return start_fuzzing_binary(executors, error);
}

/* Until they are chosen anew, the fuzzing binary has no probes. */
static bool track(Executors *executors, GError **error)
{
	const Plan *plan = executors->plan;
	g_autoptr(GPtrArray) none = g_ptr_array_new();
	g_autoptr(Tracking) earlier = executors->tracking;

	executors->tracking = tracking_new(plan->graph, executors->tracked,
					   plan->config->techniques.early_termination ? executors->wanted : NULL,
					   executors->disarmed);
	return tracer_start(executors->fuzzer->tracer, executors->tracking, error) &&
	       executors_set_fuzzing_tracking(executors, tracking_new(plan->graph, none, NULL, NULL), error);
}

bool executors_disarm(Executors *executors, NodeId dead_end, GError **error)
{
	g_hash_table_add(executors->disarmed, GUINT_TO_POINTER(dead_end));
	return track(executors, error);
}

/* All of a few targets. Of many, the reports and flows: a counter tells all there is to know of a bare finding. */
static GPtrArray *choose_tracked(const GPtrArray *active)
{
	GPtrArray *tracked = g_ptr_array_new();

	for (unsigned i = 0; i < active->len && tracked->len < TRACKER_TARGETS; i++) {
		Target *target = active->pdata[i];

		if (active->len <= TRACKER_TARGETS || target->report || target->states->len > 1)
			g_ptr_array_add(tracked, target);
	}
	return tracked;
}

/*
 * Of many targets, others are active in every interval. Their dead ends are those of all that may ever be, so that the
 * binaries need not be started anew each time.
 */
static GPtrArray *choose_wanted(const Plan *plan, const GPtrArray *active)
{
	const GPtrArray *candidates = active->len <= TRACKER_TARGETS ? active : plan->targets;
	GPtrArray *wanted = g_ptr_array_new();

	for (unsigned i = 0; i < candidates->len; i++)
		if (target_takes_work(candidates->pdata[i]))
			g_ptr_array_add(wanted, candidates->pdata[i]);
	return wanted;
}

/* Takes `new`, and returns whether it differs. */
static bool replace_list(GPtrArray **list, GPtrArray *new)
{
	g_autoptr(GPtrArray) old = *list;

	*list = new;
	return old->len != new->len || (old->len && memcmp(old->pdata, new->pdata, old->len * sizeof(gpointer)) != 0);
}

bool executors_track(Executors *executors, const GPtrArray *active, bool *is_retracked, GError **error)
{
	bool tracks_others = replace_list(&executors->tracked, choose_tracked(active));
	bool wants_others = replace_list(&executors->wanted, choose_wanted(executors->plan, active));

	*is_retracked = !executors->tracking || tracks_others || wants_others;
	return !*is_retracked || track(executors, error);
}
