/* The SARIF of several jobs as one file, with the verdicts of their joined result. */
#include "advice.h"
#include "join.h"
#include "sarif.h"

/* Viewers show the message and few show properties, so the verdict is in both. It follows this in the message. */
#define MESSAGE_MARK " [ebfuzz: "

static const char *target_of(const json_t *sarif_result)
{
	return member_text(json_object_get(sarif_result, "properties"), "target") ?: "";
}

static void join_run(json_t *sum, const json_t *more)
{
	json_t *rules = member_list(sarif_driver(sum), "rules"), *results = member_list(sum, "results"), *item;
	g_autoptr(json_t) known_rules = index_by_id(rules);
	g_autoptr(json_t) known_targets = json_object();
	size_t i;

	json_array_foreach(json_object_get(sarif_driver(more), "rules"), i, item)
		if (!json_object_get(known_rules, member_text(item, "id")))
			json_array_append_new(rules, json_deep_copy(item));
	json_array_foreach(results, i, item)
		json_object_set_new(known_targets, target_of(item), json_true());
	json_array_foreach(json_object_get(more, "results"), i, item)
		if (!json_object_get(known_targets, target_of(item)))
			json_array_append_new(results, json_deep_copy(item));
}

static const char *category_of(const json_t *run)
{
	return member_text(json_object_get(run, "automationDetails"), "id");
}

json_t *sarif_find_run(const json_t *runs, const json_t *other)
{
	json_t *run;
	size_t i;

	json_array_foreach(runs, i, run)
		if (json_equal(json_object_get(sarif_driver(run), "name"),
			       json_object_get(sarif_driver(other), "name")) &&
		    g_strcmp0(category_of(run), category_of(other)) == 0)
			return run;
	return NULL;
}

void sarif_join(json_t *sum, const json_t *more)
{
	json_t *run;
	size_t i;

	if (!json_object_size(sum)) {
		json_object_update_new(sum, json_deep_copy(more));
		return;
	}
	json_array_foreach(json_object_get(more, "runs"), i, run) {
		json_t *same = sarif_find_run(member_list(sum, "runs"), run);

		if (same)
			join_run(same, run);
		else
			json_array_append_new(member_list(sum, "runs"), json_deep_copy(run));
	}
}

static void set_message(json_t *sarif_result, Verdict verdict, const char *input)
{
	json_t *message = json_object_get(sarif_result, "message");
	g_autofree char *text = g_strdup(member_text(message, "text") ?: "");
	char *mark = g_strrstr(text, MESSAGE_MARK);

	if (mark)
		*mark = '\0';
	json_object_set_new(message, "text",
			    json_sprintf("%s" MESSAGE_MARK "%s%s%s]", text, verdict_name(verdict),
					 input ? ", input " : "", input ?: ""));
}

/* The target, or the group of crashes near it, whose input confirms a finding. NULL if none does. */
static const json_t *proof_of(const json_t *key, const json_t *target, const json_t *groups)
{
	const json_t *confirmed = json_object_get(target, "confirmed");
	json_t *group;
	size_t i;

	if (!confirmed || !key || list_holds(confirmed, key))
		return target;
	json_array_foreach(groups, i, group)
		if (json_equal(json_object_get(group, "near"), json_object_get(target, "id")) &&
		    list_holds(json_object_get(group, "confirmed"), key))
			return group;
	return NULL;
}

/* The level that a triggered result had before is kept, as a join may take its verdict back. */
static void set_level(json_t *sarif_result, json_t *properties, bool is_triggered)
{
	const char *earlier = member_text(properties, "originalLevel");

	if (is_triggered && !earlier)
		json_object_set_new(properties, "originalLevel",
				    json_string(member_text(sarif_result, "level") ?: "warning"));
	if (is_triggered || earlier)
		json_object_set_new(sarif_result, "level", json_string(is_triggered ? "error" : earlier));
	if (!is_triggered)
		json_object_del(properties, "originalLevel");
}

static void copy_or_remove(json_t *properties, const json_t *from, const char *key)
{
	json_t *value = json_object_get(from, key);

	if (value && !json_is_null(value) && (!json_is_object(value) || json_object_size(value)))
		json_object_set(properties, key, value);
	else
		json_object_del(properties, key);
}

static void set_verdict(json_t *sarif_result, const json_t *target, const json_t *groups)
{
	json_t *properties = json_object_get(sarif_result, "properties");
	const json_t *proof = proof_of(json_object_get(properties, "finding"), target, groups);
	Verdict verdict = proof == target ? verdict_of_json(target) : proof ? VERDICT_REPRODUCED : VERDICT_REACHED;
	bool is_triggered = verdict_is_triggered(verdict);

	json_object_set_new(properties, "verdict", json_string(verdict_name(verdict)));
	json_object_set_new(properties, "group", json_string(group_name(verdict)));
	json_object_set(properties, "hits", json_object_get(target, "hits"));
	for (const char *const *key = (const char *[]){ "seconds", "input", "needs", "advice", NULL }; *key; key++)
		copy_or_remove(properties, proof, *key);
	set_message(sarif_result, verdict, member_text(properties, "input"));
	set_level(sarif_result, properties, is_triggered);
}

void sarif_set_verdicts(json_t *sarif, const json_t *result)
{
	g_autoptr(json_t) targets = index_by_id(json_object_get(result, "targets"));
	json_t *run, *item;
	size_t i, j;

	json_array_foreach(json_object_get(sarif, "runs"), i, run)
		json_array_foreach(json_object_get(run, "results"), j, item)
			if (json_object_get(targets, target_of(item)))
				set_verdict(item, json_object_get(targets, target_of(item)),
					    json_object_get(result, "crash_groups"));
}
