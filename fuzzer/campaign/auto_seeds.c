/* seeds = auto: measures how much of the program each sample runs, and takes those that the program understands. */
#include "activity.h"
#include "arrays.h"
#include "fuzzer/mutator/dictionary.h"
#include "fuzzer/samples/samples.h"
#include "parts.h"

#include <math.h>

/* The share of the campaign's time for all of this, and its limits in seconds. */
#define TIME_SHARE 0.05
#define SHORTEST_TIME 0.5
#define LONGEST_TIME 3.0

/* The parts of that time by which the tree has been searched, and by which the samples have been measured. */
#define SEARCHED_BY 0.3
#define MEASURED_BY 0.7

/* Seconds. A sample that takes longer would make a slow seed. */
#define SAMPLE_TIMEOUT 0.1

/* Bytes of the longest sample. */
#define LONGEST_SAMPLE (1 << 20)

/* Every family has so many of its samples measured before the best family has the rest. */
#define FIRST_TRIES 3

/* A sample is understood if it runs this share of what the best one does, counted from what the worst one runs. */
#define UNDERSTOOD_SHARE 0.4

/* Code in the functions of the targets' stacks counts this many times as much as other code. */
#define STACK_WEIGHT 16

/* Bytes. A shorter sample is not worth the runs that it takes to cut it. */
#define SHORTEST_CUT_SAMPLE 512

/* How finely the end of what the program reads is searched for. */
#define CUT_HALVINGS 7

typedef struct {
	const Sample *sample;
	unsigned rank;	      /* among the samples of its family, smallest first */
	unsigned breadth;     /* the weights of the counters that its run hit */
	unsigned family_best; /* the highest breadth among its family's first tries */
	bool is_measured, crashes;
} Candidate;

typedef struct {
	Campaign *campaign;
	GArray *candidates;
	const uint8_t *weights; /* for each counter */
	unsigned narrowest, broadest, measured;
	unsigned kept, kept_built_in;
	const Candidate *best; /* the broadest that was kept */
} Chooser;

static uint8_t *weigh_counters(const Fuzzer *fuzzer)
{
	const Direction *direction = &fuzzer->direction;
	const GArray *counted = direction->layout->counted;
	g_autofree bool *is_on_stack = g_memdup2(direction->near, fuzzer->graph->function_count);
	uint8_t *weights = g_malloc(counted->len + 1);

	for (unsigned i = 0; i < direction->targets->len; i++)
		ARRAY_FOR_EACH(TargetState, state, ((const Target *)direction->targets->pdata[i])->states)
			ARRAY_FOR_EACH(Step, step, state->steps)
				is_on_stack[step_function(fuzzer->graph, step)] = true;
	for (unsigned i = 0; i < counted->len; i++)
		weights[i] = is_on_stack[fuzzer->graph->nodes[g_array_index(counted, NodeId, i)].function]
				     ? STACK_WEIGHT
				     : 1;
	return weights;
}

/* Runs an input past the feedbacks, so that the campaign keeps nothing of it. */
static unsigned breadth_of(const Chooser *chooser, Input input, RunOutcome *outcome)
{
	Runner *runner = chooser->campaign->fuzzer->runner;
	RunResult result;
	unsigned breadth = 0;

	*outcome = RUN_KILLED;
	if (runner->error || !executor_run_one(runner->executor, input, &runner->options, &result, &runner->error))
		return 0;
	runner->counts.runs++;
	*outcome = result.outcome;
	FOR_EACH_HIT(i, runner_maps(runner), runner->counter_count)
		breadth += chooser->weights[i];
	return breadth;
}

static void measure(Chooser *chooser, Candidate *candidate)
{
	g_autoptr(GBytes) bytes = sample_read(candidate->sample);
	RunOutcome outcome = RUN_KILLED;
	unsigned breadth = bytes ? breadth_of(chooser, input_of(bytes), &outcome) : 0;

	candidate->is_measured = true;
	activity_show("trying sample %u of %u", ++chooser->measured, chooser->candidates->len);
	if (outcome == RUN_KILLED)
		return;
	candidate->breadth = breadth;
	candidate->crashes = outcome == RUN_CRASHED;
	chooser->narrowest = MIN(chooser->narrowest, breadth);
	chooser->broadest = MAX(chooser->broadest, candidate->crashes ? 0 : breadth);
}

static gint by_size(gconstpointer a, gconstpointer b)
{
	size_t first = ((const Candidate *)a)->sample->size, second = ((const Candidate *)b)->sample->size;

	return (first > second) - (first < second);
}

static gint by_rank(gconstpointer a, gconstpointer b)
{
	return (int)((const Candidate *)a)->rank - (int)((const Candidate *)b)->rank;
}

/* The better a family's first tries were, the sooner its samples come, but no family waits for all of another. */
static double turn_of(const Candidate *candidate)
{
	double merit = candidate->family_best + 1.0;

	return candidate->rank / (merit * merit * merit * merit);
}

static gint by_turn(gconstpointer a, gconstpointer b)
{
	return (turn_of(a) > turn_of(b)) - (turn_of(a) < turn_of(b));
}

static unsigned family_value(GHashTable *values, const Candidate *candidate)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(values, GUINT_TO_POINTER(candidate->sample->family)));
}

static void set_family_value(GHashTable *values, const Candidate *candidate, unsigned value)
{
	g_hash_table_insert(values, GUINT_TO_POINTER(candidate->sample->family), GUINT_TO_POINTER(value));
}

static void measure_all(Chooser *chooser, double deadline)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) bests = g_hash_table_new(NULL, NULL);

	g_array_sort(chooser->candidates, by_size);
	ARRAY_FOR_EACH(Candidate, candidate, chooser->candidates) {
		candidate->rank = family_value(counts, candidate);
		set_family_value(counts, candidate, candidate->rank + 1);
	}
	g_array_sort(chooser->candidates, by_rank);
	ARRAY_FOR_EACH(Candidate, candidate, chooser->candidates) {
		if (candidate->rank < FIRST_TRIES && clock_now() < deadline) {
			measure(chooser, candidate);
			set_family_value(bests, candidate, MAX(family_value(bests, candidate), candidate->breadth));
		}
		candidate->family_best = family_value(bests, candidate);
	}
	g_array_sort(chooser->candidates, by_turn);
	ARRAY_FOR_EACH(Candidate, candidate, chooser->candidates)
		if (!candidate->is_measured && clock_now() < deadline)
			measure(chooser, candidate);
}

/* The shortest start of the sample that runs as much of the program as all of it does. */
static Input cut_down(const Chooser *chooser, Input sample, unsigned breadth)
{
	size_t too_short = 0;
	RunOutcome outcome;

	for (unsigned i = 0; i < CUT_HALVINGS && sample.length > SHORTEST_CUT_SAMPLE; i++) {
		Input start = { sample.bytes, too_short ? (too_short + sample.length) / 2 : sample.length / 4 };

		if (breadth_of(chooser, start, &outcome) == breadth && outcome <= RUN_LOST)
			sample = start;
		else
			too_short = start.length;
	}
	return sample;
}

/* Whether its run shows the feedbacks anything new. Nothing is cut that would not be kept. */
static bool has_news(Runner *runner, Input input)
{
	RunResult result;

	return !runner->error && executor_run_one(runner->executor, input, &runner->options, &result, &runner->error) &&
	       result.has_news;
}

static bool offer(Chooser *chooser, const Candidate *candidate, GError **error)
{
	Fuzzer *fuzzer = chooser->campaign->fuzzer;
	g_autoptr(GBytes) bytes = sample_read(candidate->sample);
	unsigned before = corpus_size(fuzzer->corpus);

	if (!bytes || !(candidate->crashes || has_news(fuzzer->runner, input_of(bytes))))
		return true;
	runner_try(fuzzer->runner,
		   candidate->crashes ? input_of(bytes) : cut_down(chooser, input_of(bytes), candidate->breadth));
	if (!campaign_take_seed_finds(chooser->campaign, candidate->sample->name, error))
		return false;
	if (corpus_size(fuzzer->corpus) > before) {
		if (!chooser->best || candidate->breadth > chooser->best->breadth)
			chooser->best = candidate;
		chooser->kept++;
		chooser->kept_built_in += candidate->sample->is_built_in;
	}
	return true;
}

static gint by_worth(gconstpointer a, gconstpointer b)
{
	const Candidate *first = a, *second = b;
	/* Ten times the length is worth half as much code again. */
	double difference = second->breadth * pow((double)first->sample->size, 0.18) -
			    first->breadth * pow((double)second->sample->size, 0.18);

	return (difference > 0) - (difference < 0);
}

static bool offer_all(Chooser *chooser, double deadline, GError **error)
{
	double least = chooser->narrowest + UNDERSTOOD_SHARE * ((double)chooser->broadest - chooser->narrowest);

	g_array_sort(chooser->candidates, by_worth);
	ARRAY_FOR_EACH(Candidate, candidate, chooser->candidates) {
		if (campaign_is_over(chooser->campaign) || (chooser->kept && clock_now() >= deadline))
			break;
		if ((candidate->crashes || candidate->breadth > least) && !offer(chooser, candidate, error))
			return false;
	}
	return true;
}

/* Other programs have files with this suffix too, so one that cannot be read is no error. */
static void take_dictionaries(Campaign *campaign, const GPtrArray *paths, double deadline)
{
	for (unsigned i = 0; i < paths->len && clock_now() < deadline; i++) {
		g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

		if (!dictionary_read(words, paths->pdata[i], NULL))
			continue;
		note("using the dictionary %s", (const char *)paths->pdata[i]);
		for (unsigned j = 0; j < words->len; j++)
			tokens_add(campaign->fuzzer->tokens, TOKENS_DICTIONARY, input_of(words->pdata[j]));
	}
}

static void tell(const Chooser *chooser, const SampleSearch *search)
{
	const char *source = chooser->campaign->config->program.source;
	const char *limit = search->was_cut_short || chooser->measured < chooser->candidates->len
				    ? "; there was no time for more, so name any better ones in [campaign] seeds"
				    : "";

	if (chooser->kept)
		note("seeds: of %u samples tried, kept %u from %s and %u built in, such as %s%s", chooser->measured,
		     chooser->kept - chooser->kept_built_in, source, chooser->kept_built_in,
		     chooser->best->sample->name, limit);
	else if (!campaign_is_over(chooser->campaign))
		note("seeds: none of %u samples from %s or built in gets further than the others; a valid input in "
		     "[campaign] seeds would help",
		     chooser->measured, source);
}

bool campaign_find_seeds(Campaign *campaign, GError **error)
{
	const Config *config = campaign->config;
	const double start = clock_now(), time = CLAMP(TIME_SHARE * config->campaign.time, SHORTEST_TIME, LONGEST_TIME);
	g_auto(SampleSearch) search =
		sample_search_new(MIN(campaign->fuzzer->max_length, LONGEST_SAMPLE), start + SEARCHED_BY * time);
	g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
	g_autofree uint8_t *weights = weigh_counters(campaign->fuzzer);
	Chooser chooser = { .campaign = campaign, .candidates = candidates, .weights = weights, .narrowest = UINT_MAX };

	activity_show("looking for samples in %s", config->program.source);
	samples_of_binary_formats(&search);
	samples_of_text_formats(&search);
	samples_from_tree(&search, config->program.source, config->campaign.output);
	take_dictionaries(campaign, search.dictionaries, start + MEASURED_BY * time);
	for (unsigned i = 0; i < search.samples->len; i++)
		g_array_append_vals(candidates, &(Candidate){ .sample = search.samples->pdata[i] }, 1);
	executors_guess_mode(campaign->executors);
	fuzzer_set_timeout(campaign->fuzzer, config->program.timeout ?: SAMPLE_TIMEOUT);
	measure_all(&chooser, start + MEASURED_BY * time);
	if (!offer_all(&chooser, start + time, error))
		return false;
	tell(&chooser, &search);
	return true;
}
