/* What may have hidden a target's fault, each with its remedy. docs/output.md lists the codes. */
#include "fuzzer/campaign/variation/option_words.h"
#include "fuzzer/campaign/variation/variation.h"
#include "fuzzer/output/json_text.h"
#include "parts.h"
#include "static/targets/symbols/ownership.h"

#include <inttypes.h>

/* Shares of all runs from which those that crashed, or were killed, stand in the way. */
#define MANY_CRASHES 0.05
#define MANY_TIMEOUTS 0.01

/* Most bugs that ebfuzz finds take more runs than this. */
#define FEW_RUNS 100000

/* A campaign was still getting somewhere if it did in this last share of its time. */
#define LAST_STRETCH 0.2

/* Seconds for following the blocking branches of all targets back to options. */
#define OPTION_SEARCH_TIME 1.0

G_GNUC_PRINTF(3, 4) static void add(json_t *reasons, const char *code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	json_array_append_new(reasons, json_pack("{ss so}", "code", code, "text", json_text(text)));
}

/* Those that hold for every target. */
static json_t *campaign_reasons(const Campaign *campaign)
{
	const Fuzzer *fuzzer = campaign->fuzzer;
	RunCounts counts = fuzzer->runner->counts;
	json_t *reasons = json_array();

	if ((double)counts.crashes > MANY_CRASHES * (double)counts.runs)
		add(reasons, "other-crashes", "%" PRIu64 " runs ended in other crashes; fix those first",
		    counts.crashes);
	if ((double)counts.timeouts > MANY_TIMEOUTS * (double)counts.runs)
		add(reasons, "timeouts",
		    "%" PRIu64 " runs were killed for time or memory; raise [program] timeout or memory",
		    counts.timeouts);
	if (fuzzer->corpus->longest >= fuzzer->max_length)
		add(reasons, "max-length", "inputs have grown to [campaign] max_length; raise it");
	if (counts.runs < FEW_RUNS)
		add(reasons, "few-runs", "there were only %" PRIu64 " runs; raise [campaign] time", counts.runs);
	else if (campaign->last_progress > (1 - LAST_STRETCH) * campaign_time(campaign))
		add(reasons, "still-progressing",
		    "new code near the targets was still being found; raise [campaign] time");
	return reasons;
}

static void add_sanitizers(json_t *reasons, const Graph *graph, const Target *target)
{
	for (unsigned i = 0; i < target->findings->len; i++) {
		const Finding *finding = target->findings->pdata[i];
		const char *option = missing_sanitizer(graph, finding->kinds ?: 1U << FAULT_HEAP_OVERFLOW);

		if (option) {
			add(reasons, "sanitizer",
			    "this build may run through the fault unharmed; rebuild it with -fsanitize=%s", option);
			return;
		}
	}
}

/* What a variant would have shown, had one run. */
static void add_builds(json_t *reasons, const Campaign *campaign, const Target *target)
{
	const char *pending = variations_pending(campaign, target);

	if (pending)
		add(reasons, "variant-pending", "the variant with %s was not built in time; raise [campaign] time",
		    pending);
	if (pending || variations_have_run(campaign, target))
		return;
	add_sanitizers(reasons, campaign->plan->graph, target);
	if (target->placement == PLACED_BEFORE)
		add(reasons, "optimised",
		    "the optimiser has merged this line with others; rebuild with -O0 to see whether it runs");
}

static void add_option(json_t *reasons, const Campaign *campaign, const OptionWords *words, const TargetResult *result)
{
	const json_t *explanation = result->explanation;
	bool ignores_input = json_is_object(json_object_get(explanation, "comparison")) &&
			     !json_array_size(json_object_get(explanation, "bytes"));
	char option[] = "the option -?", letter = 0;

	if (!words || !result->blocked_way ||
	    !option_may_open(words, result->blocked_way, ignores_input, campaign_covers, campaign, &letter))
		return;
	*strchr(option, '?') = letter;
	add(reasons, "option",
	    "the branch on the way seems to depend on %s; add that to [program] command, or set [program] options = "
	    "auto",
	    letter ? option : "an option");
}

static void add_last(json_t *reasons, const TargetResult *result)
{
	Frame branch = result->blocking_branch;
	g_autofree char *place =
		branch.file ? g_strdup_printf("the branch at %s:%u", path_base(branch.file), branch.line) : NULL;

	if (result->verdict == VERDICT_REACHED)
		add(reasons, "condition",
		    "the fault may need other values, options or another build, or be fixed; see 'ebfuzz explain'");
	else
		add(reasons, "blocked", "no input got past %s; add a seed that does, or the option that it needs",
		    place ?: "a branch on the way");
}

static void add_near_crash(json_t *reasons, const Result *result, const Target *target)
{
	for (unsigned i = 0; i < result->other_crashes->len; i++) {
		const OtherCrash *crash = result->other_crashes->pdata[i];

		if (crash->near == target && crash->difference && crash->input) {
			add(reasons, "near-crash", "%s crashes there, but %s; see whether it is the same bug",
			    crash->input, crash->difference);
			return;
		}
	}
}

void campaign_give_reasons(Campaign *campaign)
{
	g_autoptr(json_t) shared = campaign_reasons(campaign);
	g_autoptr(OptionWords) words =
		campaign->config->program.varies_options ? NULL : option_words_new(campaign->plan->graph);
	double deadline = clock_now() + OPTION_SEARCH_TIME;

	for (size_t i = 0; i < campaign->result->target_count; i++) {
		TargetResult *result = &campaign->result->targets[i];

		if (result->verdict != VERDICT_REACHED && result->verdict != VERDICT_NOT_REACHED)
			continue;
		json_decref(result->reasons);
		result->reasons = json_array();
		add_near_crash(result->reasons, campaign->result, result->target);
		if (result->verdict == VERDICT_NOT_REACHED && clock_now() < deadline)
			add_option(result->reasons, campaign, words, result);
		add_builds(result->reasons, campaign, result->target);
		json_array_extend(result->reasons, shared);
		add_last(result->reasons, result);
	}
}
