/* The findings of one basic block are one target, but its reproducer need not confirm them all. */
#include "files.h"
#include "json_text.h"
#include "result.h"

/* The share of the campaign for which the other findings of a block are still worked on. */
#define FURTHER_LOOK_SHARE 0.1

json_t *finding_key(const Finding *finding)
{
	/* A rule may be as broad as unix.Malloc, so it takes the kinds too to tell what would confirm a finding. */
	g_autofree char *key =
		g_strdup_printf("%s:%s:%u:%x", finding->tool, finding->rule ?: "", finding->place.line, finding->kinds);

	return json_text(key);
}

static json_t *confirmed_by(const Target *target, const GPtrArray *reports)
{
	json_t *keys = json_array();

	for (unsigned i = 0; i < target->findings->len; i++) {
		const Finding *finding = target->findings->pdata[i];
		bool matches = false;

		for (unsigned j = 0; j < reports->len && !matches; j++)
			matches = finding_match(target, finding, reports->pdata[j]) == MATCH_FULL;
		if (matches)
			json_array_append_new(keys, finding_key(finding));
	}
	return keys;
}

/* Takes `keys`. A flaky input's reports may be those of another target's crash, which says nothing of this one. */
static void set_confirmed(TargetResult *result, json_t *keys)
{
	json_decref(result->confirmed);
	result->confirmed = keys;
	if (!json_array_size(keys))
		g_clear_pointer(&result->confirmed, json_decref);
}

void result_note_reports(TargetResult *result, const GPtrArray *reports)
{
	const Report *match = target_first_match(result->target, reports);

	result->kind = match ? match->kind : FAULT_UNKNOWN;
	set_confirmed(result, confirmed_by(result->target, reports));
}

void result_adopt_confirmed(TargetResult *result, const json_t *saved)
{
	set_confirmed(result, json_deep_copy(json_object_get(saved, "confirmed")));
}

bool result_has_confirmed(const Result *whole, const TargetResult *result, const json_t *key)
{
	for (unsigned i = 0; i < whole->other_crashes->len; i++) {
		const OtherCrash *group = whole->other_crashes->pdata[i];

		if (group->near == result->target && list_holds(group->confirmed, key))
			return true;
	}
	return list_holds(result->confirmed, key);
}

static bool has_open_findings(const Result *whole, const TargetResult *result)
{
	for (unsigned i = 0; result->confirmed && i < result->target->findings->len; i++) {
		const Finding *finding = result->target->findings->pdata[i];
		g_autoptr(json_t) key = finding_key(finding);

		if (finding->source == FINDING_ANALYSER && !result_has_confirmed(whole, result, key))
			return true;
	}
	return false;
}

bool result_is_open(const Result *whole, const TargetResult *result)
{
	return !verdict_is_triggered(result->verdict) || has_open_findings(whole, result);
}

void result_look_further(const Result *whole, TargetResult *result, double budget)
{
	if (has_open_findings(whole, result))
		result->settles_at = MAX(result->settles_at, result->seconds + FURTHER_LOOK_SHARE * budget);
}

json_t *result_further_keys(const Result *whole, const TargetResult *result, const GPtrArray *reports)
{
	json_t *keys = result->confirmed ? confirmed_by(result->target, reports) : json_array();

	for (size_t i = json_array_size(keys); i-- > 0;)
		if (result_has_confirmed(whole, result, json_array_get(keys, i)))
			json_array_remove(keys, i);
	return keys;
}

void result_note_further(const Result *whole, TargetResult *result, OtherCrash *group, const char *input, json_t *keys,
			 const json_t *needs)
{
	g_free(group->input);
	g_free(group->difference);
	json_decref(group->needs);
	group->input = g_strdup(input);
	group->near = result->target;
	group->difference = g_strdup("it confirms another finding than the reproducer does");
	group->needs = json_deep_copy(needs);
	json_array_extend(keys, group->confirmed);
	json_decref(group->confirmed);
	group->confirmed = keys;
	if (!has_open_findings(whole, result) && !result->is_fragile && !result->fault_distance)
		result->settles_at = 0;
}
