#include "restore.h"

#include "technique_json.h"

static FaultKind kind_of(const json_t *saved)
{
	for (FaultKind kind = 0; kind < FAULT_KIND_COUNT; kind++)
		if (g_strcmp0(fault_kind_name(kind), member_text(saved, "kind")) == 0)
			return kind;
	return FAULT_UNKNOWN;
}

void result_adopt_verdicts(Result *result, const json_t *saved, const char *folder)
{
	g_autoptr(json_t) by_id = index_by_id(json_object_get(saved, "targets"));

	for (size_t i = 0; i < result->target_count; i++) {
		TargetResult *own = &result->targets[i];
		const json_t *other = json_object_get(by_id, own->target->id);
		const char *input = member_text(other, "input");

		if (!input || verdict_of_json(other) > own->verdict || !file_exists(folder, input))
			continue;
		if (!verdict_is_triggered(own->verdict) || member_number(other, "seconds") < own->seconds)
			own->seconds = member_number(other, "seconds");
		if (verdict_of_json(other) < own->verdict || (own->is_fragile && !is_fragile(other))) {
			own->kind = kind_of(other);
			own->is_fragile = is_fragile(other);
		}
		own->verdict = verdict_of_json(other);
		result_set_needs(own, json_object_get(other, "needs"));
		result_set_explanation(own, NULL, NULL);
		result_adopt_confirmed(own, other);
		own->best_state_score = MAX(own->best_state_score, member_number(other, "best_state_score"));
		g_free(own->input);
		own->input = g_strdup(input);
	}
}

static void restore_nearness(TargetResult *own, const json_t *saved)
{
	const json_t *explanation = json_object_get(saved, "explanation");

	result_note_hits(own, (uint64_t)member_number(saved, "hits"));
	own->best_state_score = member_number(saved, "best_state_score");
	own->states_reached = (unsigned)member_number(saved, "states_reached");
	own->furthest_frame = frame_from_json(json_object_get(saved, "furthest_frame"));
	own->blocking_branch = frame_from_json(json_object_get(saved, "blocking_branch"));
	if (verdict_of_json(saved) != own->verdict)
		return;
	result_set_explanation(own, json_is_object(explanation) ? json_deep_copy(explanation) : NULL,
			       g_strdup(nearest_input_of(saved)));
	result_set_needs(own, json_object_get(saved, "needs"));
	json_decref(own->reasons);
	own->reasons = json_deep_copy(json_object_get(saved, "reasons"));
}

static OtherCrash *crash_from_json(const Result *result, const json_t *saved)
{
	OtherCrash *crash = g_new0(OtherCrash, 1);
	json_t *item;
	size_t index;

	crash->kind = kind_of(saved);
	crash->difference = g_strdup(member_text(saved, "difference"));
	crash->frames = g_array_new(FALSE, FALSE, sizeof(Frame));
	json_array_foreach(json_object_get(saved, "frames"), index, item) {
		Frame frame = frame_from_json(item);

		g_array_append_val(crash->frames, frame);
	}
	for (size_t i = 0; i < result->target_count; i++)
		if (g_strcmp0(result->targets[i].target->id, member_text(saved, "near")) == 0)
			crash->near = result->targets[i].target;
	crash->input = g_strdup(member_text(saved, "input"));
	crash->count = (uint64_t)member_number(saved, "count");
	crash->is_new = is_new_crash(saved);
	crash->confirmed = json_deep_copy(json_object_get(saved, "confirmed"));
	crash->needs = json_deep_copy(json_object_get(saved, "needs"));
	return crash;
}

void result_restore(Result *result, const json_t *saved, const char *folder)
{
	g_autoptr(json_t) by_id = index_by_id(json_object_get(saved, "targets"));
	json_t *group;
	size_t index;

	result->seconds = member_number(saved, "seconds");
	result->setup_seconds = member_number(saved, "setup_seconds");
	result->executions = (uint64_t)member_number(saved, "executions");
	result->terminated_early = (uint64_t)member_number(saved, "terminated_early");
	techniques_from_json(result->techniques, saved);
	result_adopt_verdicts(result, saved, folder);
	for (size_t i = 0; i < result->target_count; i++) {
		const json_t *target = json_object_get(by_id, result->targets[i].target->id);

		if (target)
			restore_nearness(&result->targets[i], target);
	}
	g_ptr_array_set_size(result->other_crashes, 0);
	json_array_foreach(json_object_get(saved, "crash_groups"), index, group)
		g_ptr_array_add(result->other_crashes, crash_from_json(result, group));
}
