/* Replays the test cases that get to a finding with a leak check, or those that get to its allocation with that
 * failing. */
#include "allocations.h"
#include "arrays.h"
#include "static/targets/nodes.h"
#include "variation.h"

#include <glib/gstdio.h>

/* In the job's folder, for the copies of the program. */
#define COPIES_FOLDER ".failing"

/* Seconds of looking for something to replay, at a time. */
#define LOOKING_TIME 0.02

/* One way to replay. */
typedef struct {
	Launch launch;
	Program *program; /* with a copy of one module, or NULL */
	const char *copy;
	Verifier *verifier;
} Court;

typedef struct {
	unsigned target;
	bool checks_leaks;
	NodeId allocation; /* or GRAPH_NONE */
	unsigned next;	   /* the test case that is to be looked at */
} Retrial;

struct Retrials {
	GArray *items;
	unsigned turns;
	GHashTable *courts; /* by 1 + the copied module, or 0 for none */
};

static void court_free(void *data)
{
	Court *court = data;

	g_clear_pointer(&court->verifier, verifier_free);
	if (court->copy)
		g_unlink(court->copy);
	program_free(court->program);
	g_free(court);
}

void retrials_free(Retrials *retrials)
{
	g_array_unref(retrials->items);
	g_hash_table_unref(retrials->courts);
	g_free(retrials);
}

static bool names_leak(const Target *target)
{
	for (unsigned i = 0; i < target->findings->len; i++)
		if (((const Finding *)target->findings->pdata[i])->kinds & 1U << FAULT_LEAK)
			return true;
	return false;
}

static Retrials *retrials_new(const Campaign *campaign)
{
	const Plan *plan = campaign->plan;
	const Config *config = plan->config;
	bool fails = config->program.fails_allocations && !config->program.uses_probes;
	g_autoptr(GArray) calls = fails ? allocation_calls(plan->graph) : numbers_new();
	Retrials *retrials = g_new0(Retrials, 1);

	retrials->items = g_array_new(FALSE, FALSE, sizeof(Retrial));
	retrials->courts = g_hash_table_new_full(NULL, NULL, NULL, court_free);
	for (unsigned i = 0; i < plan->targets->len && !config_has_service(config); i++) {
		const Target *target = plan->targets->pdata[i];
		bool checks_leaks = names_leak(target) && plan->graph->flags & GRAPH_LSAN;

		if (!target_takes_work(target))
			continue;
		if (checks_leaks)
			g_array_append_vals(retrials->items, &(Retrial){ i, true, GRAPH_NONE, 0 }, 1);

		g_autoptr(GArray) allocations = allocations_behind(plan->graph, calls, target);
		ARRAY_FOR_EACH(NodeId, call, allocations)
			g_array_append_vals(retrials->items, &(Retrial){ i, checks_leaks, *call, 0 }, 1);
	}
	return retrials;
}

static bool give_copy(Court *court, const Campaign *campaign, uint32_t module, GError **error)
{
	g_autofree char *folder =
		g_build_filename(folder_path(campaign->folder), campaign->job->name, COPIES_FOLDER, NULL);

	if (!file_make_folder(folder, ".", error) ||
	    !(court->program = program_with_copy(campaign->plan->program, module, folder, error)))
		return false;
	court->launch.program = court->program;
	court->copy = court->program->modules->pdata[module];
	return true;
}

static Court *court_for(const Campaign *campaign, const Retrial *retrial, GError **error)
{
	const Graph *graph = campaign->plan->graph;
	unsigned key = retrial->allocation == GRAPH_NONE
			       ? 0
			       : 1 + graph->slots[graph->nodes[retrial->allocation + 1].slots.first].module;
	Court *court = g_hash_table_lookup(campaign->retrials->courts, GUINT_TO_POINTER(key));

	if (!court) {
		court = g_new0(Court, 1);
		court->launch = *campaign->launch;
		g_hash_table_insert(campaign->retrials->courts, GUINT_TO_POINTER(key), court);
		if ((key && !give_copy(court, campaign, key - 1, error)) ||
		    !(court->verifier = verifier_new(&court->launch, campaign->plan->targets, error)))
			return NULL;
		/* The tracing binary's allocations do not fail, so it says nothing of a run in which one does. */
		if (!key)
			verifier_use_tracer(court->verifier, graph, campaign->fuzzer->tracer);
	}
	court->launch.hunted = campaign->launch->hunted | retrial->checks_leaks << FAULT_LEAK;
	return court;
}

/* A leak that is there anyway is not the failure's doing. */
static bool leaks_anyway(const Campaign *campaign, const Retrial *retrial, const Court *court, Input input)
{
	g_autoptr(GPtrArray) reports =
		retrial->checks_leaks ? verifier_replay(court->verifier, input, false, NULL) : NULL;

	return reports && target_first_match(campaign->plan->targets->pdata[retrial->target], reports);
}

static bool retry_failing(const Campaign *campaign, const Retrial *retrial, Input input, GError **error)
{
	const Graph *graph = campaign->plan->graph;
	FailedCall call = allocation_find_call(graph, retrial->allocation);

	if (!call.module)
		return true;

	Court *court = court_for(campaign, retrial, error);
	if (!court || leaks_anyway(campaign, retrial, court, input))
		return court;

	g_autoptr(json_t) needs = json_copy(campaign->plan->needs);
	json_object_set_new(needs, "failed_allocation",
			    frame_to_json(location_frame(graph, node_call_location(graph, retrial->allocation))));
	court->launch.needs = needs;
	court->launch.failed_call = call;
	return copy_set_call(court->copy, call, true, error) &&
	       triage_retrial(campaign->triage, &court->launch, court->verifier, input, retrial->target, error) &&
	       copy_set_call(court->copy, call, false, error);
}

static bool retry(const Campaign *campaign, const Retrial *retrial, Input input, GError **error)
{
	if (retrial->allocation != GRAPH_NONE)
		return retry_failing(campaign, retrial, input, error);

	Court *court = court_for(campaign, retrial, error);
	fuzzer_set_timeout(campaign->fuzzer, campaign->fuzzer->long_timeout);
	return court &&
	       triage_retrial(campaign->triage, &court->launch, court->verifier, input, retrial->target, error);
}

/* The next test case that gets to its place, or NULL if there is none or the time is up. */
static const Testcase *next_testcase(const Campaign *campaign, Retrial *retrial, double deadline)
{
	const Corpus *corpus = campaign->fuzzer->corpus;
	const TargetResult *result = &campaign->result->targets[retrial->target];
	bool fails = retrial->allocation != GRAPH_NONE;

	if (!result_is_open(campaign->result, result) ||
	    (fails ? !corpus_covers(corpus, node_block(corpus->graph, retrial->allocation)) : !result->hits))
		return NULL;
	while (retrial->next < corpus_size(corpus) && clock_now() < deadline) {
		const Testcase *testcase = corpus_get(corpus, retrial->next++);
		Path path = corpus_path(corpus, testcase);

		if (fails ? path_holds(corpus->graph, path, retrial->allocation)
			  : path_holds_any(path, target_arrivals(result->target)))
			return testcase;
	}
	return NULL;
}

bool task_retry(void *context, GError **error)
{
	Campaign *campaign = context;
	Retrials *retrials = campaign->retrials = campaign->retrials ?: retrials_new(campaign);
	double deadline = clock_now() + LOOKING_TIME;

	for (unsigned i = 0; i < retrials->items->len && clock_now() < deadline; i++) {
		Retrial *retrial = &g_array_index(retrials->items, Retrial, retrials->turns++ % retrials->items->len);
		const Testcase *testcase = next_testcase(campaign, retrial, deadline);
		g_autoptr(GBytes) input = testcase ? testcase_input(testcase) : NULL;

		if (input && !retry(campaign, retrial, input_of(input), error))
			return false;
	}
	return true;
}
