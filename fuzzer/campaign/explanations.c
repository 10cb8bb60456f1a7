/* At the end of a campaign: an input for each target that was missed, and what stops it. */
#include "arrays.h"
#include "fuzzer/output/stored.h"
#include "fuzzer/triage/explain.h"
#include "parts.h"
#include "static/targets/nodes.h"

/* Seconds for each search of one explanation, and for all of them. `ebfuzz explain` takes more time. */
#define SEARCH_TIME 0.15
#define EXPLAINING_TIME 2.0

/* The share of its time that a long campaign spends on them. */
#define EXPLAINING_SHARE 0.03

/* Inputs that are unpacked for one explanation. Its search has no time for more. */
#define MOST_CANDIDATES 2048

/* Processor seconds for a run of the tracing binary, at least. */
#define TRACING_TIMEOUT 0.2

/* The smallest test case that gets to the target's site, of those that are the best for it. NULL if there is none. */
static Testcase *smallest_arrival(const Corpus *corpus, const Target *target)
{
	Testcase *smallest = NULL;

	ARRAY_FOR_EACH(NodeId, node, target_arrivals(target)) {
		Testcase *best = corpus->favoured[TIER_ALL][*node]
					 ?: corpus->favoured[TIER_ALL][node_block(corpus->graph, *node)];

		if (best && (!smallest || g_bytes_get_size(best->input) < g_bytes_get_size(smallest->input)))
			smallest = best;
	}
	return smallest;
}

static bool runs_any(const Corpus *corpus, const Testcase *testcase, const GArray *nodes)
{
	return path_holds_any(corpus_path(corpus, testcase), nodes);
}

/* The inputs that may be the nearest. Those that hold a maximum come last, so that they are looked at first. */
static GPtrArray *candidates_for(const Campaign *campaign, const TargetResult *result)
{
	const Corpus *corpus = campaign->fuzzer->corpus;
	unsigned tracked = tracking_index_of(campaign->executors->tracking, result->target);
	g_autoptr(GPtrArray) candidates = g_ptr_array_new();
	GPtrArray *inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

	for (int holds = 0; holds <= 1; holds++) {
		for (unsigned i = 0; i < corpus_size(corpus); i++) {
			Testcase *testcase = corpus_get(corpus, i);
			bool leads = tracked == TRACKER_TARGETS ||
				     testcase->reach[tracked].closeness >= corpus->best_closeness[tracked];

			if (leads && (testcase->maxima_held && testcase->reaches_goal) == holds &&
			    (!result->hits || runs_any(corpus, testcase, target_arrivals(result->target))))
				g_ptr_array_add(candidates, testcase);
		}
	}
	for (unsigned i = candidates->len - MIN(candidates->len, MOST_CANDIDATES); i < candidates->len; i++)
		g_ptr_array_add(inputs, testcase_input(candidates->pdata[i]));
	return inputs;
}

static void explain_triggered(const Campaign *campaign, const Explainer *explainer, TargetResult *result)
{
	/* With other needs than the campaign's own, its tracer would not show the fault. */
	bool is_own = !result->needs || json_equal(result->needs, campaign->plan->needs);
	g_autoptr(GBytes) input = is_own ? stored_input(folder_path(campaign->folder), result->input, NULL) : NULL;

	result_set_explanation(result, input ? explain_reproducer(explainer, input) : NULL, NULL);
}

static void explain_missed(const Campaign *campaign, const Explainer *explainer, TargetResult *result, bool in_full)
{
	const Testcase *arrival = result->hits ? smallest_arrival(campaign->fuzzer->corpus, result->target) : NULL;
	g_autoptr(GPtrArray) inputs = in_full ? candidates_for(campaign, result) : NULL;
	GBytes *chosen = inputs ? explain_choose_input(explainer, result->target, inputs) : NULL;

	chosen = chosen ?: arrival ? arrival->input : NULL;
	if (!chosen)
		return;

	g_autoptr(GBytes) input = result->hits && explainer->seconds > 0
					  ? explain_shorten(explainer, result->target, chosen)
					  : g_bytes_ref(chosen);
	char *name =
		*explainer->error ? NULL : folder_write_nearest(campaign->folder, input_of(input), explainer->error);
	if (name)
		result_set_explanation(result, in_full ? explain_miss(explainer, result->target, input, inputs) : NULL,
				       name);
}

static bool is_missed(const TargetResult *result)
{
	return (result->verdict == VERDICT_REACHED || result->verdict == VERDICT_NOT_REACHED) &&
	       target_arrivals(result->target)->len;
}

/* The campaign's own tracer measures the faults of the foremost targets only. The others get one for each few. */
static void explain_batch(const Campaign *campaign, Explainer explainer, const GPtrArray *results)
{
	Plan plan = *campaign->plan;
	g_autoptr(GPtrArray) targets = plan.targets = g_ptr_array_new();

	for (unsigned i = 0; i < results->len; i++)
		g_ptr_array_add(targets, (Target *)((TargetResult *)results->pdata[i])->target);

	g_autoptr(Tracking) tracking = tracking_new(plan.graph, targets, NULL, NULL);
	g_autoptr(Tracer) tracer = tracer_new(campaign->launch, plan.graph, targets, explainer.error);
	tracking->is_hosted = campaign->config->campaign.may_host_tracker;
	if (!tracer || !tracer_start(tracer, tracking, explainer.error))
		return;
	tracer_configure(tracer, MODE_FORK, TRACING_TIMEOUT);
	explainer.plan = &plan;
	explainer.tracer = tracer;
	explainer.tracking = tracking;
	explainer.seconds = SEARCH_TIME / 10;
	for (unsigned i = 0; i < results->len && !*explainer.error; i++)
		explain_missed(campaign, &explainer, results->pdata[i], true);
}

static void explain_others(const Campaign *campaign, const Explainer *explainer, const GPtrArray *others,
			   double deadline)
{
	g_autoptr(GPtrArray) batch = g_ptr_array_new();

	for (unsigned i = 0; i < others->len && !*explainer->error; i++) {
		if (!batch->len && clock_now() >= deadline) {
			explain_missed(campaign, explainer, others->pdata[i], false);
			continue;
		}
		g_ptr_array_add(batch, others->pdata[i]);
		if (batch->len == TRACKER_TARGETS || i + 1 == others->len) {
			explain_batch(campaign, *explainer, batch);
			g_ptr_array_set_size(batch, 0);
		}
	}
}

void campaign_explain(Campaign *campaign, const bool *wanted)
{
	Fuzzer *fuzzer = campaign->fuzzer;
	g_autoptr(GError) failure = NULL;
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	Explainer explainer = { campaign->plan,
				fuzzer->tracer,
				campaign->executors->tracking,
				triage_verifier(campaign->triage),
				campaign->display.listing,
				SEARCH_TIME,
				&failure };
	/* Further requests could change or end a service that is not ebfuzz's. */
	bool may_run = !config_has_service(campaign->config) && !fuzzer->runner->error;
	double budget = MIN(campaign_time(campaign), campaign->config->campaign.time);
	double deadline = may_run ? clock_now() + MAX(EXPLAINING_TIME, EXPLAINING_SHARE * budget) : 0;

	folder_clear_nearest(campaign->folder);
	fuzzer_set_timeout(fuzzer, MAX(fuzzer->long_timeout / 5, TRACING_TIMEOUT));
	for (size_t i = 0; i < campaign->result->target_count && !failure; i++) {
		TargetResult *result = &campaign->result->targets[i];
		bool has_time = clock_now() < deadline,
		     in_full = has_time && target_is_foremost(campaign->plan->targets, i);

		result_set_explanation(result, NULL, NULL);
		explainer.seconds = in_full ? SEARCH_TIME : SEARCH_TIME / 10;
		if (wanted && !wanted[i])
			continue;
		if (result->input && has_time && result->kind != FAULT_HANG)
			explain_triggered(campaign, &explainer, result);
		else if (is_missed(result) && in_full)
			explain_missed(campaign, &explainer, result, true);
		else if (is_missed(result))
			g_ptr_array_add(others, result);
	}
	explainer.seconds = 0;
	explain_others(campaign, &explainer, others, deadline);
	/* The verdicts stand without it. */
	if (failure)
		note("some targets have no explanation: %s", failure->message);
}
