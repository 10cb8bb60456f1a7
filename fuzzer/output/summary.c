/* The verdicts as a reader sees them when a campaign or a replay ends. */
#include "advice.h"
#include "files.h"
#include "json_text.h"
#include "listing.h"
#include "result.h"

#include <inttypes.h>
#include <stdio.h>

/* With more targets than this, only the triggered ones are shown one by one. */
#define MAX_LISTED_TARGETS 12
#define MAX_LISTED_CRASHES 8
#define MAX_ROWS_OF_GROUP 8

static void append_frame(GString *text, Frame frame, const char *source)
{
	bool has_file = frame.file && *frame.file;

	if (frame.function || !has_file)
		g_string_append(text, frame.function ?: "?");
	if (frame.function && has_file)
		g_string_append(text, frame.line ? " at " : " in ");
	if (has_file)
		g_string_append_printf(text, frame.line ? "%s:%u" : "%s", path_shorten(frame.file, source), frame.line);
}

static void append_input(GString *text, const char *label, const char *folder, const char *input)
{
	g_autofree char *path = g_build_filename(folder ?: "", input, NULL);

	g_string_append_printf(text, "  %s: %s\n", label, path_shorten(path, NULL));
}

static void append_nearness(GString *text, const TargetResult *result, const char *source)
{
	if (result->hits)
		g_string_append_printf(text, "  the line ran in %" PRIu64 " run%s without this fault\n", result->hits,
				       result->hits == 1 ? "" : "s");
	g_string_append_printf(text, "  states reached: %u of %u (score %.2f)\n", result->states_reached,
			       result->target->states->len, result->best_state_score);
	if (result->furthest_frame.function) {
		g_string_append(text, "  deepest frame: ");
		append_frame(text, result->furthest_frame, source);
		g_string_append_c(text, '\n');
	}
	if (result->blocking_branch.function &&
	    !json_is_object(json_object_get(result->explanation, "blocking_branch"))) {
		g_string_append(text, "  stopped by the branch in ");
		append_frame(text, result->blocking_branch, source);
		g_string_append_c(text, '\n');
	}
}

static void append_needs(GString *text, const json_t *needs)
{
	g_autofree char *words = needs_to_text(needs);

	if (words)
		g_string_append_printf(text, "  needs: %s\n", words);
}

static void append_confirmed(GString *text, const Target *target, const json_t *confirmed)
{
	const GPtrArray *findings = target->findings;

	for (unsigned i = 0; confirmed && i < findings->len; i++) {
		const Finding *finding = findings->pdata[i];
		g_autoptr(json_t) key = finding_key(finding);

		if (finding->source == FINDING_ANALYSER && list_holds(confirmed, key))
			g_string_append_printf(text, "  confirms: %s %s, on line %u\n", finding->tool,
					       finding->rule ?: "warning", finding->place.line);
	}
}

static void append_target(GString *text, const TargetResult *result, const char *folder, const char *source)
{
	const Target *target = result->target;

	g_string_append_printf(text, "%s: %s, ", verdict_name(result->verdict), target->id);
	if (target->report)
		g_string_append_printf(text, "%s in ", fault_kind_name(target->report->kind));
	append_frame(text, (Frame){ .function = target->function, .file = target->file, .line = target->line }, source);
	g_string_append_c(text, '\n');
	if (result->input)
		append_input(text, "input", folder, result->input);
	if (result->input && folder)
		g_string_append_printf(text, "  found after %.1f s; its report and command are beside it, in %s.txt\n",
				       result->seconds, target->id);
	if (result->is_fragile)
		g_string_append(text, "  this input is " FRAGILE_MEANING "\n");
	append_needs(text, result->needs);
	append_confirmed(text, target, result->confirmed);
	if (result->verdict == VERDICT_REACHED || result->verdict == VERDICT_NOT_REACHED)
		append_nearness(text, result, source);
	if (result->nearest_input)
		append_input(text, "nearest input", folder, result->nearest_input);
	if (member_text(result->explanation, "text"))
		g_string_append_printf(text, "  %s\n", member_text(result->explanation, "text"));
	for (size_t i = 0; !verdict_is_triggered(result->verdict) && i < json_array_size(result->reasons); i++)
		g_string_append_printf(text, "  - %s\n", member_text(json_array_get(result->reasons, i), "text") ?: "");
}

void verdicts_append_counts(GString *text, const size_t counts[VERDICT_COUNT])
{
	size_t total = 0;

	for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		total += counts[verdict];
	g_string_append_printf(text, "%zu target%s", total, total == 1 ? "" : "s");
	for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		if (counts[verdict])
			g_string_append_printf(text, ", %zu %s", counts[verdict], verdict_name(verdict));
	g_string_append_c(text, '\n');
}

static void append_counts(GString *text, const Result *result)
{
	size_t counts[VERDICT_COUNT] = { 0 };

	for (size_t i = 0; i < result->target_count; i++)
		counts[result->targets[i].verdict]++;
	verdicts_append_counts(text, counts);
}

static void append_crash(GString *text, const OtherCrash *crash, const char *folder, const char *source)
{
	g_string_append_printf(text, "%s crash: %s in ", crash->is_new ? "new" : "other", fault_kind_name(crash->kind));
	append_frame(text, crash->frames->len ? g_array_index(crash->frames, Frame, 0) : (Frame){ 0 }, source);
	if (crash->near)
		g_string_append_printf(text, ", near %s", crash->near->id);
	g_string_append_c(text, '\n');
	if (crash->difference)
		g_string_append_printf(text, "  %s\n", crash->difference);
	if (crash->input)
		append_input(text, "input", folder, crash->input);
	append_needs(text, crash->needs);
	if (crash->near)
		append_confirmed(text, crash->near, crash->confirmed);
}

/* Those that prove something are all shown. */
static void append_crashes(GString *text, const Result *result, const char *folder, const char *source)
{
	unsigned others = 0;

	for (unsigned i = 0; i < result->other_crashes->len; i++) {
		const OtherCrash *crash = result->other_crashes->pdata[i];

		if (crash->is_new || crash->confirmed || ++others <= MAX_LISTED_CRASHES)
			append_crash(text, crash, folder, source);
	}
	if (others > MAX_LISTED_CRASHES)
		g_string_append_printf(text, "%u more kinds of crash are in result.json\n",
				       others - MAX_LISTED_CRASHES);
	if (others && result->has_drafted_harness)
		g_string_append(
			text,
			"these crashes come from a drafted harness; see whether a real caller could cause them\n");
	if (result->base)
		g_string_append_printf(text, "crashes that the base, %s, does not have: %zu\n",
				       path_shorten(result->base, NULL), result_count_new_crashes(result));
}

void result_print(const Result *result, const char *folder, const char *source)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < result->target_count; i++)
		if (result->target_count <= MAX_LISTED_TARGETS || result->targets[i].target->report ||
		    verdict_is_triggered(result->targets[i].verdict))
			append_target(text, &result->targets[i], folder, source);
	if (result->target_count > MAX_LISTED_TARGETS)
		advice_append_table(text, result, source, MAX_ROWS_OF_GROUP);
	append_crashes(text, result, folder, source);
	if (result->target_count != 1)
		append_counts(text, result);
	g_string_append_printf(text, "%" PRIu64 " run%s in %.1f s, %" PRIu64 " ended early\n", result->executions,
			       result->executions == 1 ? "" : "s", result->seconds, result->terminated_early);

	g_autofree char *safe = printable(text->str);
	fputs(safe, stdout);
}
