/* Saves each target's best input, with its report and the command that shows it. */
#include "fuzzer/exec/uprobe/probed_program.h"
#include "fuzzer/output/advice.h"
#include "parts.h"

/* A campaign looks for a truer reproducer for as many seconds as it took to find the first, within these limits. */
#define SHORTEST_SECOND_LOOK 3.0
#define LONGEST_SECOND_LOOK 60.0

static char *shell_command(const Launch *launch, Input input, const char *input_path, const GPtrArray *reports)
{
	if (config_has_service(launch->config))
		return service_shell_command(launch, input, input_path);
	return launch_shell_command(launch, launch->config->program.command, input_path, reports);
}

/* A hang's output is dozens of samples, of which one is enough. */
static char *describe_hang(const Report *sample)
{
	const GArray *frames = report_stack(sample, ROLE_FAULT)->frames;
	GString *text = g_string_new("The run does not end. This is one sample of its stack:\n");

	for (unsigned i = 0; i < frames->len; i++) {
		const Frame *frame = &g_array_index(frames, Frame, i);

		g_string_append_printf(text, "    #%u %s %s:%u\n", i, frame->function ?: "?", frame->file ?: "?",
				       frame->line);
	}
	return g_string_free(text, FALSE);
}

static bool save(Triage *triage, TargetResult *result, Input input, const Verification *verification, GError **error)
{
	const Report *match = target_first_match(result->target, verification->reports);
	g_autofree char *path = folder_reproducer_path(triage->folder, result->target->id);
	g_autofree char *command = shell_command(triage->launch, input, path, verification->reports);
	g_autofree char *report = match && match->kind == FAULT_HANG
					  ? describe_hang(match)
					  : verifier_symbolize(triage->verifier, verification->output);
	g_autofree char *safe_report = printable(report);
	g_autofree char *needs = needs_to_text(result->needs);
	const char *script = member_text(result->needs, "build_script");
	g_autofree char *remarks = g_strconcat(result->is_fragile ? " It is " FRAGILE_MEANING "." : "",
					       needs ? " It needs " : "", needs ?: "", needs ? "." : "",
					       script ? " This script makes that build: " : "", script, NULL);
	g_autofree char *account = g_strdup_printf(
		"%s: %s, by an input of %zu bytes.%s\n\nTo see it without ebfuzz:\n\n    %s\n\n%s", result->target->id,
		verdict_name(result->verdict), input.length, remarks, command, safe_report);
	char *name = folder_write_reproducer(triage->folder, result->target->id, input, account, error);

	if (!name)
		return false;
	g_free(result->input);
	result->input = name;
	return true;
}

typedef struct {
	bool is_fragile;
	uint64_t distance;
} Quality;

static Quality quality_of(Triage *triage, Input input, const Verification *verification, size_t index)
{
	const Target *target = triage->result->targets[index].target;
	const Report *match = target_first_match(target, verification->reports);

	if (!match || match->kind == FAULT_HANG || verification_verdict(verification, index) != VERDICT_REPRODUCED)
		return (Quality){ false, 0 };
	return (Quality){ target_leaves_red_zone(target, match) ||
				  !verifier_holds_elsewhere(triage->verifier, input, target),
			  target_fault_distance(target, match) };
}

/* Negative if it is better than that of the target's reproducer. */
static int compare_quality(Quality quality, const TargetResult *result)
{
	if (quality.is_fragile != result->is_fragile)
		return quality.is_fragile ? 1 : -1;
	return (quality.distance > result->fault_distance) - (quality.distance < result->fault_distance);
}

bool reproducers_find_open(Triage *triage, Input input, const Verification *verification, bool *open)
{
	bool improves = false;

	for (size_t i = 0; i < triage->result->target_count; i++) {
		const TargetResult *result = &triage->result->targets[i];
		Verdict verdict = verification_verdict(verification, i);

		open[i] = verification->matches[i] && verdict < result->verdict;
		if (verification->matches[i] && verdict == result->verdict && verdict == VERDICT_REPRODUCED &&
		    triage->wanted[i])
			open[i] = compare_quality(quality_of(triage, input, verification, i), result) < 0;
		improves |= open[i];
	}
	return improves;
}

static void take(Triage *triage, TargetResult *result, Verdict verdict, Quality quality)
{
	if (!verdict_is_triggered(result->verdict)) {
		result->seconds = triage_time(triage);
		result->settles_at =
			result->seconds + CLAMP(result->seconds, SHORTEST_SECOND_LOOK, LONGEST_SECOND_LOOK);
	}
	if (!quality.is_fragile && !quality.distance)
		result->settles_at = 0;
	result_look_further(triage->result, result, triage->launch->config->campaign.time);
	result_set_needs(result, triage->launch->needs);
	result->verdict = verdict;
	result->is_fragile = quality.is_fragile;
	result->fault_distance = quality.distance;
	result_set_explanation(result, NULL, NULL);
}

bool reproducers_record(Triage *triage, Input input, const Verification *verification, const bool *open, GError **error)
{
	for (size_t i = 0; i < triage->result->target_count; i++) {
		TargetResult *result = &triage->result->targets[i];
		Verdict verdict = verification_verdict(verification, i);

		if (!open[i] || !verification->matches[i] || verdict > result->verdict)
			continue;

		Quality quality = quality_of(triage, input, verification, i);
		if (verdict == result->verdict && compare_quality(quality, result) > 0)
			continue;
		result_note_reports(result, verification->reports);
		take(triage, result, verdict, quality);
		if (!save(triage, result, input, verification, error))
			return false;
	}
	triage->result->seconds = triage_time(triage);
	return folder_write_result(triage->folder, triage->result, false, error);
}
