/* result.json. docs/output.md describes its fields. */
#include "advice.h"
#include "json_text.h"
#include "result.h"
#include "technique_json.h"

json_t *frame_to_json(Frame frame)
{
	if (!frame.function && !frame.file)
		return json_null();
	return json_pack("{so so sI}", "function", json_text(frame.function), "file", json_text(frame.file), "line",
			 (json_int_t)frame.line);
}

Frame frame_from_json(const json_t *frame)
{
	return (Frame){ .function = g_intern_string(member_text(frame, "function")),
			.file = g_intern_string(member_text(frame, "file")),
			.line = (unsigned)member_number(frame, "line") };
}

/* What holds of the fault that was seen, or else why it may not have been. */
static json_t *with_outcome(json_t *json, const TargetResult *result)
{
	bool is_triggered = verdict_is_triggered(result->verdict);
	g_autofree char *advice = advice_for(result);

	json_object_update_new(json, json_pack("{so ss so}", "needs",
					       result->needs ? json_incref(result->needs) : json_object(), "group",
					       group_name(result->verdict), "advice", json_text(advice)));
	json_object_update_new(
		json, json_pack("{ss? sb so}", "kind", is_triggered ? fault_kind_name(result->kind) : NULL, "fragile",
				result->is_fragile, "reasons",
				!is_triggered && result->reasons ? json_incref(result->reasons) : json_array()));
	return json;
}

static json_t *target_to_json(const TargetResult *result)
{
	const Target *target = result->target;
	bool is_reached = result->verdict == VERDICT_REACHED;

	return json_pack("{so so so sI so sf sf ss so so sI sI sI so so so so sO? sO*}", "id", json_text(target->id),
			 "function", json_text(target->function), "file", json_text(target->file), "line",
			 (json_int_t)target->line, "tools", json_texts(target->tools), "score", target->score,
			 "best_state_score", result->best_state_score, "verdict", verdict_name(result->verdict),
			 "seconds", verdict_is_triggered(result->verdict) ? json_real(result->seconds) : json_null(),
			 "input", json_text(result->input), "hits", (json_int_t)result->hits, "states",
			 (json_int_t)target->states->len, "states_reached", (json_int_t)result->states_reached,
			 "furthest_frame", frame_to_json(result->furthest_frame), "blocking_branch",
			 frame_to_json(result->blocking_branch), "reached_input",
			 json_text(is_reached ? result->nearest_input : NULL), "nearest_input",
			 json_text(is_reached ? NULL : result->nearest_input), "explanation", result->explanation,
			 "confirmed", result->confirmed);
}

json_t *target_results_to_json(const TargetResult *results, size_t count)
{
	json_t *targets = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(targets, with_outcome(target_to_json(&results[i]), &results[i]));
	return targets;
}

static json_t *crash_to_json(const OtherCrash *crash)
{
	json_t *frames = json_array();

	for (unsigned i = 0; i < crash->frames->len; i++)
		json_array_append_new(frames, frame_to_json(g_array_index(crash->frames, Frame, i)));
	return json_pack("{ss so so so so sI sb sO* sO*}", "kind", fault_kind_name(crash->kind), "frames", frames,
			 "near", json_text(crash->near ? crash->near->id : NULL), "difference",
			 json_text(crash->difference), "input", json_text(crash->input), "count",
			 (json_int_t)crash->count, "new", crash->is_new, "confirmed", crash->confirmed, "needs",
			 crash->needs);
}

json_t *result_to_json(const Result *result)
{
	json_t *targets = target_results_to_json(result->targets, result->target_count), *crashes = json_array();

	for (unsigned i = 0; i < result->other_crashes->len; i++)
		json_array_append_new(crashes, crash_to_json(result->other_crashes->pdata[i]));

	json_t *json = json_pack("{si sf sf sI sI ss ss sI so so}", "format", RESULT_FORMAT, "seconds", result->seconds,
				 "setup_seconds", result->setup_seconds, "executions", (json_int_t)result->executions,
				 "terminated_early", (json_int_t)result->terminated_early, "executor", result->executor,
				 "tracker", result->tracker, "other_crashes", (json_int_t)result->other_crashes->len,
				 "targets", targets, "crash_groups", crashes);
	json_object_update_new(json, json_pack("{so sb}", "base", json_text(result->base), "drafted_harness",
					       result->has_drafted_harness));
	json_object_set_new(json, "probes",
			    json_pack("{si si}", "uprobes", result->uprobes, "uretprobes", result->uretprobes));
	techniques_to_json(json, result->techniques);
	return json;
}
