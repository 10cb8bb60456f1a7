/* From a side campaign's result to its parent's. */
#include "arrays.h"
#include "fuzzer/output/stored.h"
#include "side.h"

/* An input of a side campaign, and what it shows. */
typedef struct {
	const char *input; /* relative to the side campaign's folder */
	FaultKind kind;
	const json_t *confirmed, *needs;
} Proof;

/* The keys of the target's findings that the proof confirms, and nothing has before. */
static json_t *keys_proved(const Campaign *parent, const TargetResult *own, Proof proof)
{
	json_t *keys = json_array();

	for (unsigned i = 0; i < own->target->findings->len; i++) {
		g_autoptr(json_t) key = finding_key(own->target->findings->pdata[i]);

		if (list_holds(proof.confirmed, key) && !result_has_confirmed(parent->result, own, key))
			json_array_append(keys, key);
	}
	return keys;
}

static bool adopt_reproducer(Campaign *parent, TargetResult *own, const char *home, Proof proof, Input input,
			     GError **error)
{
	g_autofree char *path = folder_reproducer_path(parent->folder, own->target->id);
	g_autofree char *account = stored_account_moved(home, proof.input, path, "");

	own->input = folder_write_reproducer(parent->folder, own->target->id, input, account ?: "", error);
	if (!own->input)
		return false;
	own->verdict = VERDICT_REPRODUCED;
	own->kind = proof.kind;
	own->best_state_score = 1;
	own->seconds = parent->result->seconds = campaign_time(parent);
	result_set_needs(own, proof.needs);
	result_look_further(parent->result, own, parent->config->campaign.time);
	return true;
}

static bool adopt_further(Campaign *parent, TargetResult *own, Proof proof, Input input, json_t *keys, GError **error)
{
	const Target *target = own->target;
	Frame place = { .function = target->function, .file = target->file, .line = target->line };
	g_autofree char *details = g_strdup_printf("sig:%s,sync:variation", fault_kind_name(proof.kind));
	const char *name = folder_shelve(parent->folder, SHELF_CRASHES, input, details, error);

	if (name)
		result_note_further(parent->result, own, result_count_crash(parent->result, proof.kind, &place, 1),
				    name, json_incref(keys), proof.needs);
	return name;
}

static bool adopt(Campaign *parent, TargetResult *own, const Side *side, Proof proof, GError **error)
{
	const char *home = folder_path(side->campaign.folder);
	g_autoptr(json_t) keys = keys_proved(parent, own, proof);
	bool is_triggered = verdict_is_triggered(own->verdict);

	if (own->target->report ? is_triggered : !json_array_size(keys))
		return true;

	g_autoptr(GBytes) input = stored_input(home, proof.input, error);
	if (!input)
		return false;
	campaign_hasten(parent, TASK_SAVE);
	if (is_triggered)
		return adopt_further(parent, own, proof, input_of(input), keys, error);
	own->confirmed = own->target->report ? NULL : g_steal_pointer(&keys);
	return adopt_reproducer(parent, own, home, proof, input_of(input), error);
}

static bool adopt_proofs(Campaign *parent, TargetResult *own, const Side *side, const TargetResult *other,
			 GError **error)
{
	const GPtrArray *groups = side->campaign.result->other_crashes;
	bool was_triggered = verdict_is_triggered(own->verdict);

	if (!adopt(parent, own, side, (Proof){ other->input, other->kind, other->confirmed, other->needs }, error))
		return false;
	if (!was_triggered && own->input)
		own->is_fragile = other->is_fragile;
	/* The user's build may have no code for the function, and so no name. */
	if (own->input && !own->target->function)
		((Target *)parent->plan->targets->pdata[own - parent->result->targets])->function =
			g_intern_string(other->target->function);
	for (unsigned i = 0; i < groups->len; i++) {
		const OtherCrash *group = groups->pdata[i];

		if (group->near == other->target && group->confirmed &&
		    !adopt(parent, own, side, (Proof){ group->input, group->kind, group->confirmed, group->needs },
			   error))
			return false;
	}
	return true;
}

/* Hits count for a line that the parent's own runs have not been seen to get to. */
static void adopt_hits(Campaign *parent, Counterpart *pair, const TargetResult *other)
{
	if (other->hits <= pair->hits || (!pair->hits && parent->target_hits[pair->own]))
		return;
	parent->earlier_hits[pair->own] += other->hits - pair->hits;
	pair->hits = other->hits;
}

bool side_hand_over(Side *side, Campaign *parent, bool is_last, GError **error)
{
	Campaign *campaign = &side->campaign;

	if (is_last && !variations_adopt_all(campaign, error))
		return false;
	campaign_count_hits(campaign);
	ARRAY_FOR_EACH(Counterpart, pair, side->counterparts) {
		const TargetResult *other = &campaign->result->targets[pair->other];
		bool is_final = is_last || !(other->is_fragile || other->fault_distance) ||
				result_is_settled(other, campaign_time(campaign));

		adopt_hits(parent, pair, other);
		if (other->verdict == VERDICT_REPRODUCED && is_final &&
		    !adopt_proofs(parent, &parent->result->targets[pair->own], side, other, error))
			return false;
	}
	return true;
}

static bool lacks_explanation(const TargetResult *own, const Counterpart *pair)
{
	return !own->input && (own->target->placement == PLACED_BEFORE ? !own->nearest_input : pair->hits > 0);
}

void side_explain(Side *side, Campaign *parent)
{
	Campaign *campaign = &side->campaign;
	g_autofree bool *wanted = g_new0(bool, campaign->result->target_count);
	bool wants_any = false;

	ARRAY_FOR_EACH(Counterpart, pair, side->counterparts)
		wants_any |= wanted[pair->other] |= lacks_explanation(&parent->result->targets[pair->own], pair);
	if (!wants_any)
		return;
	result_explain(campaign->result, campaign_covers, campaign);
	campaign_explain(campaign, wanted);
	ARRAY_FOR_EACH(Counterpart, pair, side->counterparts) {
		TargetResult *own = &parent->result->targets[pair->own];
		const TargetResult *other = &campaign->result->targets[pair->other];

		if (!lacks_explanation(own, pair) || !other->nearest_input || other->verdict != own->verdict)
			continue;

		g_autoptr(GBytes) input = stored_input(folder_path(campaign->folder), other->nearest_input, NULL);
		own->blocking_branch = (Frame){ .function = g_intern_string(other->blocking_branch.function),
						.file = g_intern_string(other->blocking_branch.file),
						.line = other->blocking_branch.line };
		result_set_explanation(own, json_incref(other->explanation),
				       input ? folder_write_nearest(parent->folder, input_of(input), NULL) : NULL);
		result_set_needs(own, own->verdict == VERDICT_REACHED ? side->plan->needs : NULL);
	}
}
