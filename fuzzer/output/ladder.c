#include "ladder.h"

#include "json_text.h"

static bool took_step(const TargetResult *result, unsigned state, unsigned step)
{
	return verdict_is_triggered(result->verdict) || state < result->states_reached ||
	       (state == result->best.state && step < result->best.steps);
}

static uint64_t runs_at(const Result *result, size_t index, unsigned state, unsigned step, StepHits hits)
{
	const GArray *states = result->targets[index].target->states;

	if (state + 1 == states->len && step + 1 == g_array_index(states, TargetState, state).steps->len)
		return result->targets[index].hits;
	return hits.layout ? layout_step_hits(hits.layout, index, state, step, hits.site_hits) : 0;
}

GArray *ladder_new(const Result *result, size_t index, StepHits hits)
{
	const TargetResult *outcome = &result->targets[index];
	GArray *ladder = g_array_new(FALSE, FALSE, sizeof(Rung));

	for (unsigned i = 0; i < outcome->target->states->len; i++) {
		const TargetState *state = &g_array_index(outcome->target->states, TargetState, i);

		for (unsigned j = 0, step = 0; j < state->frames->len; j++) {
			const TargetFrame *frame = &g_array_index(state->frames, TargetFrame, j);
			Rung rung = {
				i, state->role, target_frame_place(frame), frame->resolution != FRAME_UNRESOLVED, false,
				0
			};

			/* Frames that were inlined into each other share a step. */
			while (step < state->steps->len && g_array_index(state->steps, Step, step).frame < j)
				step++;
			if (rung.is_built && step < state->steps->len) {
				rung.runs = runs_at(result, index, i, step, hits);
				rung.is_reached = rung.runs || took_step(outcome, i, step);
			}
			g_array_append_val(ladder, rung);
		}
	}
	return ladder;
}

static json_t *rungs_to_json(const GArray *ladder)
{
	json_t *list = json_array();

	for (unsigned i = 0; i < ladder->len; i++) {
		const Rung *rung = &g_array_index(ladder, Rung, i);

		json_array_append_new(
			list, json_pack("{si ss so so si sb sb sI}", "state", rung->state, "role",
					state_role_name(rung->role), "function", json_text(rung->place.function),
					"file", json_text(rung->place.file), "line", rung->place.line, "built",
					rung->is_built, "reached", rung->is_reached, "runs", (json_int_t)rung->runs));
	}
	return list;
}

static json_t *findings_to_json(const GPtrArray *findings)
{
	json_t *list = json_array();

	for (unsigned i = 0; i < findings->len; i++) {
		const Finding *finding = findings->pdata[i];

		json_array_append_new(list, json_pack("{so so so so so si}", "key", finding_key(finding), "tool",
						      json_text(finding->tool), "rule", json_text(finding->rule),
						      "message", json_text(finding->message), "file",
						      json_text(finding->place.file), "line", finding->place.line));
	}
	return list;
}

json_t *ladders_to_json(const Result *result, StepHits hits)
{
	json_t *targets = json_object();

	for (size_t i = 0; i < result->target_count; i++) {
		const Target *target = result->targets[i].target;
		const Report *report = target->report;
		g_autoptr(GArray) ladder = ladder_new(result, i, hits);

		json_object_set_new(targets, target->id,
				    json_pack("{ss? so so so}", "kind", report ? fault_kind_name(report->kind) : NULL,
					      "headline", json_text(report ? report->headline : NULL), "findings",
					      findings_to_json(target->findings), "ladder", rungs_to_json(ladder)));
	}
	return targets;
}
