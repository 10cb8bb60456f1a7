/* Finds the options with which the campaign's own inputs run new code on the way to an open target. */
#include "arrays.h"
#include "fuzzer/campaign/load_plan.h"
#include "option_words.h"
#include "static/targets/nodes.h"
#include "variation.h"

/* Shares of the campaign: before the first screening, and the most for one. */
#define FIRST_SCREENING 0.03
#define SCREENING_SHARE 0.15

#define MAX_INPUTS 12
#define MAX_VALUES 24
#define MAX_SETS 8
#define MAX_SETS_AT_ONCE 3

/* Processor seconds for one run. */
#define RUN_TIMEOUT 0.25

/* A site outweighs any amount of code that only leads to one. */
#define SITE_WEIGHT 100

struct Screening {
	OptionWords *words;
	unsigned next; /* the option that is to be tried first */
	unsigned set_count;
	unsigned corpus_size; /* when all had last been tried */
	bool *is_claimed;     /* for each node, whether a set that was chosen runs it */
};

/* What one start with some options has shown. */
typedef struct {
	char **words;
	double gain;
	bool reads_input, changes_start_up;
	bool has_word; /* for its value */
} Choice;

typedef struct {
	Campaign *campaign;
	Launch launch;
	Tracer *tracer;
	GPtrArray *inputs;
	float *weights;			 /* for each node */
	GArray *usual_start_up, *gained; /* NodeId */
	GPtrArray *values;		 /* that the last start compared something with */
	double deadline;
} Bench;

void screening_free(Screening *screening)
{
	option_words_free(screening->words);
	g_free(screening->is_claimed);
	g_free(screening);
}

static void visit(float *weights, GArray *work, NodeId node, float weight)
{
	if (!weights[node]) {
		weights[node] = weight;
		g_array_append_val(work, node);
	}
}

/* Each step back from a site makes a node count for less. */
static float *weigh_nodes(const Campaign *campaign)
{
	const Graph *graph = campaign->plan->graph;
	float *weights = g_new0(float, graph->node_count);
	g_autoptr(GArray) work = numbers_new();

	for (size_t i = 0; i < campaign->result->target_count; i++) {
		const TargetResult *result = &campaign->result->targets[i];

		if (target_takes_work(result->target) && result_is_open(campaign->result, result))
			ARRAY_FOR_EACH(NodeId, site, target_sites(result->target))
				visit(weights, work, *site, SITE_WEIGHT);
	}
	for (unsigned next = 0; next < work->len; next++) {
		NodeId node = g_array_index(work, NodeId, next);
		FunctionId function = graph->nodes[node].function;
		Span before = node == function_entry(graph, function) ? graph->functions[function].callers
								      : graph->nodes[node].predecessors;

		SPAN_FOR_EACH(i, before)
			visit(weights, work, graph->links[i], 1 / (1 / weights[node] + 1));
	}
	return weights;
}

static int compare_worth(const void *a, const void *b)
{
	return (int)(*(Testcase *const *)b)->near_for - (int)(*(Testcase *const *)a)->near_for;
}

static GPtrArray *choose_inputs(const Corpus *corpus)
{
	GPtrArray *chosen = g_ptr_array_new();

	g_ptr_array_extend(chosen, corpus->testcases, NULL, NULL);
	g_ptr_array_sort(chosen, compare_worth);
	g_ptr_array_set_size(chosen, (int)MIN(chosen->len, MAX_INPUTS));
	return chosen;
}

static bool compares_strings(const Graph *graph, NodeId block)
{
	SPAN_FOR_EACH(hook, block_hooks(graph, node_block_end(graph, block)))
		if (graph->hooks[hook].kind == HOOK_BYTES)
			return true;
	return false;
}

/* A program may compare the first letters before it compares the strings. */
static bool is_about_to_compare_strings(const Graph *graph, NodeId block)
{
	SPAN_FOR_EACH(i, graph->nodes[node_block_end(graph, block)].successors)
		if (compares_strings(graph, graph->links[i]))
			return true;
	return compares_strings(graph, block);
}

static bool is_among(const GArray *sorted, NodeId node)
{
	unsigned at = index_from_key(sorted, node);

	return at < sorted->len && g_array_index(sorted, NodeId, at) == node;
}

static void look_at_start_up(const Bench *bench, const GArray *start_up, Choice *choice)
{
	const Graph *graph = bench->campaign->plan->graph;

	g_ptr_array_set_size(bench->values, 0);
	ARRAY_FOR_EACH(NodeId, node, start_up) {
		if (is_among(bench->usual_start_up, *node))
			continue;
		choice->changes_start_up = true;
		if (is_about_to_compare_strings(graph, *node))
			option_values_add(bench->values, graph, graph->nodes[*node].function);
	}
}

/* Any option runs new code where it is parsed, so in the start-up only a site counts. */
static void add_gain(const Bench *bench, const GArray *start_up, Path path, Choice *choice)
{
	for (const NodeId *node = path.nodes; node < path.nodes + path.count; node++) {
		float weight = bench->weights[*node];

		if (!weight || campaign_covers(bench->campaign, *node) ||
		    bench->campaign->screening->is_claimed[*node] ||
		    (weight < SITE_WEIGHT && is_among(start_up, *node)) || numbers_contain(bench->gained, *node))
			continue;
		g_array_append_val(bench->gained, *node);
		choice->gain += weight;
	}
}

static bool has_time(const Bench *bench)
{
	return clock_now() < bench->deadline && !campaign_is_over(bench->campaign);
}

/* Takes `words`. A program that refuses them has gained nothing. */
static Choice measure(Bench *bench, char **words)
{
	g_auto(GStrv) argv = bench->launch.argv = command_with_options(bench->campaign->launch->argv, words);
	g_autoptr(GError) failure = NULL;
	Choice choice = { .words = words };

	g_array_set_size(bench->gained, 0);
	if (!tracer_start(bench->tracer, bench->campaign->executors->tracking, &failure))
		return choice;

	g_autoptr(GArray) start_up = tracer_start_up(bench->tracer);
	RunOptions options = { .timeout = RUN_TIMEOUT };
	bench->usual_start_up = bench->usual_start_up ?: g_array_ref(start_up);
	look_at_start_up(bench, start_up, &choice);
	choice.reads_input =
		executor_check_input_is_read(tracer_executor(bench->tracer), input_of_text("input\n"), &options, NULL);
	for (unsigned i = 0; i < bench->inputs->len && choice.reads_input && !failure; i++) {
		g_autoptr(GBytes) input = testcase_input(bench->inputs->pdata[i]);
		const Trace *trace = tracer_run(bench->tracer, input_of(input), TRACE_PATH, &failure);

		if (trace)
			add_gain(bench, start_up, trace->path, &choice);
	}
	return choice;
}

static char **with_value(const char *option, const char *value)
{
	g_autofree char *joined = value && g_str_has_suffix(option, "=") ? g_strconcat(option, value, NULL) : NULL;

	return g_strdupv((char *[]){ joined ?: (char *)option, joined ? NULL : (char *)value, NULL });
}

/* Keeps a choice that gains something, and otherwise the first that the program takes. Returns whether it does. */
static bool consider(GArray *choices, Choice choice, bool has_one)
{
	bool is_taken = choice.reads_input && choice.changes_start_up;

	if (choice.gain > 0 || (is_taken && !has_one))
		g_array_append_val(choices, choice);
	else
		g_strfreev(choice.words);
	return is_taken;
}

/* An option that swallows the input's name may want a value: a number, or a word that it compares that with. */
static void try_option(Bench *bench, const char *option, GArray *choices)
{
	static const char *const numbers[] = { "1", "9", "100" };

	if (!g_str_has_suffix(option, "=") && consider(choices, measure(bench, with_value(option, NULL)), false))
		return;

	bool has_one = consider(choices, measure(bench, with_value(option, numbers[0])), false);
	g_autoptr(GPtrArray) values = g_steal_pointer(&bench->values);
	bench->values = g_ptr_array_new_with_free_func(g_free);
	for (size_t i = 1; has_one && i < G_N_ELEMENTS(numbers); i++)
		consider(choices, measure(bench, with_value(option, numbers[i])), true);
	for (unsigned i = 0; i < MIN(values->len, MAX_VALUES) && has_time(bench); i++) {
		Choice choice = measure(bench, with_value(option, values->pdata[i]));

		choice.has_word = true;
		consider(choices, choice, false);
	}
}

static double gain_of(Bench *bench, const GArray *choices, const bool *is_chosen, char ***words)
{
	g_autoptr(GStrvBuilder) all = g_strv_builder_new();

	for (unsigned i = 0; i < choices->len; i++)
		if (is_chosen[i])
			g_strv_builder_addv(all, (const char **)g_array_index(choices, Choice, i).words);

	Choice choice = measure(bench, g_strv_builder_end(all));
	g_strfreev(*words);
	*words = choice.words;
	return choice.reads_input ? choice.gain : -1;
}

/*
 * Some code needs several options, of which none helps by itself. So all are added that do no harm, and then all are
 * taken away that do no good. Returns whether the rest gains anything.
 */
static bool choose_set(Bench *bench, const GArray *choices)
{
	g_autofree bool *is_chosen = g_new0(bool, choices->len + 1);
	g_auto(GStrv) words = NULL;
	double best = 0;

	for (unsigned i = 0; i < choices->len && (!i || has_time(bench)); i++) {
		is_chosen[i] = true;

		double gain = gain_of(bench, choices, is_chosen, &words);
		is_chosen[i] = gain >= best;
		best = MAX(best, gain);
	}
	for (unsigned i = choices->len; best > 0 && i-- > 0;) {
		if (!is_chosen[i])
			continue;
		is_chosen[i] = false;
		is_chosen[i] = gain_of(bench, choices, is_chosen, &words) < best;
	}
	if (best <= 0 || gain_of(bench, choices, is_chosen, &words) <= 0 || !*words)
		return false;
	ARRAY_FOR_EACH(NodeId, node, bench->gained)
		bench->campaign->screening->is_claimed[*node] = true;
	bench->campaign->screening->set_count += variations_add_options(bench->campaign, words);
	return true;
}

/* An option's later value replaces its earlier one, so words come last, when it can be seen which of them helps. */
static int compare_gains(const void *a, const void *b)
{
	const Choice *left = a, *right = b;

	return (left->gain < right->gain) - (left->gain > right->gain) ?: left->has_word - right->has_word;
}

static void screen(Bench *bench, double seconds)
{
	Screening *screening = bench->campaign->screening;
	const GPtrArray *options = screening->words->options;
	g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(Choice));
	unsigned tried = 0;

	g_strfreev(measure(bench, g_new0(char *, 1)).words);
	bench->deadline = clock_now() + seconds / 2;
	for (; tried < options->len && has_time(bench); tried++)
		try_option(bench, options->pdata[screening->next++ % options->len], choices);
	if (tried == options->len)
		screening->corpus_size = corpus_size(bench->campaign->fuzzer->corpus);
	g_array_sort(choices, compare_gains);
	bench->deadline += seconds / 2;
	for (unsigned i = 0; i < MAX_SETS_AT_ONCE && screening->set_count < MAX_SETS && choose_set(bench, choices); i++)
		continue;
	ARRAY_FOR_EACH(Choice, choice, choices)
		g_strfreev(choice->words);
}

static Screening *screening_new(const Graph *graph)
{
	Screening *screening = g_new0(Screening, 1);

	screening->words = option_words_new(graph);
	screening->is_claimed = g_new0(bool, graph->node_count);
	if (!screening->words->options->len)
		note("no options were found in the program, so [program] options = auto has nothing to vary");
	return screening;
}

bool task_screen_options(void *context, GError **error)
{
	Campaign *campaign = context;
	const Plan *plan = campaign->plan;
	double time = plan->config->campaign.time;

	if (!plan->config->program.varies_options || !job_leads(campaign->job) ||
	    campaign->deadline - campaign_time(campaign) > (1 - FIRST_SCREENING) * time)
		return true;

	Screening *screening = campaign->screening = campaign->screening ?: screening_new(plan->graph);
	/* With the same inputs, the same options would gain the same. */
	if (!screening->words->options->len || screening->set_count == MAX_SETS ||
	    corpus_size(campaign->fuzzer->corpus) <= screening->corpus_size + screening->corpus_size / 4)
		return true;

	Bench bench = { .campaign = campaign, .launch = *campaign->launch };
	if (!(bench.tracer = tracer_new(&bench.launch, plan->graph, plan->targets, error)))
		return false;
	tracer_configure(bench.tracer, MODE_FORK, RUN_TIMEOUT);
	bench.inputs = choose_inputs(campaign->fuzzer->corpus);
	bench.weights = weigh_nodes(campaign);
	bench.gained = numbers_new();
	bench.values = g_ptr_array_new_with_free_func(g_free);
	screen(&bench, SCREENING_SHARE * time);
	tracer_free(bench.tracer);
	g_ptr_array_unref(bench.inputs);
	g_ptr_array_unref(bench.values);
	g_array_unref(bench.gained);
	g_clear_pointer(&bench.usual_start_up, g_array_unref);
	g_free(bench.weights);
	return true;
}
