#include "join.h"

/* Where sarif.c puts the verdict in a result's message. */
#define MESSAGE_MARK " [ebfuzz: "

Verdict verdict_of_json(const json_t *target)
{
	Verdict verdict = 0;

	while (verdict <= VERDICT_NOT_BUILT && g_strcmp0(verdict_name(verdict), member_text(target, "verdict")) != 0)
		verdict++;
	return verdict;
}

/* Files are copied by these names, so none may lead out of the folder. */
static bool has_safe_input(const json_t *owner)
{
	const char *input = member_text(owner, "input");

	return !input || (!g_path_is_absolute(input) && !strstr(input, "../"));
}

static bool is_sound(const json_t *result)
{
	const json_t *targets = json_object_get(result, "targets");
	json_t *item;
	size_t i;

	json_array_foreach(targets, i, item)
		if (!member_text(item, "id") || strchr(member_text(item, "id"), '/') ||
		    verdict_of_json(item) > VERDICT_NOT_BUILT || !has_safe_input(item))
			return false;
	json_array_foreach(json_object_get(result, "crash_groups"), i, item)
		if (!member_text(item, "kind") || !has_safe_input(item))
			return false;
	return json_is_array(targets) && member_number(result, "format") >= 1;
}

json_t *result_load(const char *path, GError **error)
{
	json_error_t problem;
	g_autoptr(json_t) result = json_load_file(path, 0, &problem);

	if (!result)
		fail(error, "cannot read %s: %s; remove it, or name another output folder", path, problem.text);
	else if (member_number(result, "format") > RESULT_FORMAT)
		fail(error, "%s has format %.0f, from a later ebfuzz; upgrade, or name another output folder", path,
		     member_number(result, "format"));
	else if (!is_sound(result))
		fail(error, "%s is not a result of ebfuzz; remove it, or name another output folder", path);
	else
		return g_steal_pointer(&result);
	return NULL;
}

json_t *index_by_id(const json_t *list)
{
	json_t *index = json_object(), *item;
	size_t i;

	json_array_foreach(list, i, item)
		json_object_set(index, member_text(item, "id"), item);
	return index;
}

static void add_count(json_t *sum, const json_t *more, const char *key)
{
	json_object_set_new(sum, key, json_integer((json_int_t)(member_number(sum, key) + member_number(more, key))));
}

static void keep_greater(json_t *sum, const json_t *more, const char *key)
{
	if (member_number(more, key) > member_number(sum, key))
		json_object_set(sum, key, json_object_get(more, key));
}

static bool is_better(const json_t *a, const json_t *b)
{
	if (verdict_of_json(a) != verdict_of_json(b))
		return verdict_of_json(a) < verdict_of_json(b);
	if (verdict_is_triggered(verdict_of_json(a)))
		return member_number(a, "seconds") < member_number(b, "seconds");
	if (member_number(a, "best_state_score") != member_number(b, "best_state_score"))
		return member_number(a, "best_state_score") > member_number(b, "best_state_score");
	return json_is_object(json_object_get(a, "blocking_branch")) &&
	       !json_is_object(json_object_get(b, "blocking_branch"));
}

static void join_target(json_t *sum, json_t *more)
{
	g_autoptr(json_t) worse = json_copy(is_better(more, sum) ? sum : more);

	if (is_better(more, sum))
		json_object_update_new(sum, json_deep_copy(more));
	add_count(sum, worse, "hits");
	keep_greater(sum, worse, "best_state_score");
	keep_greater(sum, worse, "states_reached");
}

static void join_targets(json_t *sum, const json_t *more)
{
	g_autoptr(json_t) known = index_by_id(sum);
	json_t *target;
	size_t i;

	json_array_foreach(more, i, target) {
		json_t *same = json_object_get(known, member_text(target, "id"));

		if (same)
			join_target(same, target);
		else
			json_array_append_new(sum, json_deep_copy(target));
	}
}

static void join_crash_group(json_t *groups, const json_t *more)
{
	json_t *group;
	size_t i;

	json_array_foreach(groups, i, group) {
		if (json_equal(json_object_get(group, "kind"), json_object_get(more, "kind")) &&
		    json_equal(json_object_get(group, "frames"), json_object_get(more, "frames"))) {
			add_count(group, more, "count");
			return;
		}
	}
	json_array_append_new(groups, json_deep_copy(more));
}

static void add_once(json_t *list, const json_t *value)
{
	json_t *item;
	size_t i;

	json_array_foreach(list, i, item)
		if (json_equal(item, value))
			return;
	json_array_append_new(list, json_deep_copy(value));
}

static json_t *list_in(json_t *object, const char *key)
{
	if (!json_is_array(json_object_get(object, key)))
		json_object_set_new(object, key, json_array());
	return json_object_get(object, key);
}

void result_join(json_t *sum, const json_t *more)
{
	json_t *item;
	size_t i;

	if (!json_object_size(sum)) {
		json_object_update_new(sum, json_deep_copy(more));
		return;
	}
	keep_greater(sum, more, "seconds");
	keep_greater(sum, more, "setup_seconds");
	add_count(sum, more, "executions");
	add_count(sum, more, "terminated_early");
	join_targets(json_object_get(sum, "targets"), json_object_get(more, "targets"));

	json_t *groups = list_in(sum, "crash_groups");
	json_array_foreach(json_object_get(more, "crash_groups"), i, item)
		join_crash_group(groups, item);
	json_object_set_new(sum, "other_crashes", json_integer((json_int_t)json_array_size(groups)));
	json_array_foreach(json_object_get(more, "shards"), i, item)
		add_once(list_in(sum, "shards"), item);
}

static json_t *driver_of(const json_t *run)
{
	return json_object_get(json_object_get(run, "tool"), "driver");
}

static const char *target_of(const json_t *sarif_result)
{
	return member_text(json_object_get(sarif_result, "properties"), "target") ?: "";
}

static void join_run(json_t *sum, const json_t *more)
{
	json_t *rules = list_in(driver_of(sum), "rules"), *results = list_in(sum, "results"), *item;
	g_autoptr(json_t) known_rules = index_by_id(rules);
	g_autoptr(json_t) known_targets = json_object();
	size_t i;

	json_array_foreach(json_object_get(driver_of(more), "rules"), i, item)
		if (!json_object_get(known_rules, member_text(item, "id")))
			json_array_append_new(rules, json_deep_copy(item));
	json_array_foreach(results, i, item)
		json_object_set_new(known_targets, target_of(item), json_true());
	json_array_foreach(json_object_get(more, "results"), i, item)
		if (!json_object_get(known_targets, target_of(item)))
			json_array_append_new(results, json_deep_copy(item));
}

static json_t *run_of_same_tool(const json_t *runs, const json_t *other)
{
	json_t *run;
	size_t i;

	json_array_foreach(runs, i, run)
		if (json_equal(json_object_get(driver_of(run), "name"), json_object_get(driver_of(other), "name")))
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
		json_t *same = run_of_same_tool(list_in(sum, "runs"), run);

		if (same)
			join_run(same, run);
		else
			json_array_append_new(list_in(sum, "runs"), json_deep_copy(run));
	}
}

static void set_verdict(json_t *sarif_result, const json_t *target)
{
	static const char *const keys[] = { "verdict", "hits", "seconds", "input" };
	json_t *message = json_object_get(sarif_result, "message");
	const char *input = member_text(target, "input");
	g_autofree char *text = g_strdup(member_text(message, "text") ?: "");
	char *mark = g_strrstr(text, MESSAGE_MARK);

	if (mark)
		*mark = '\0';
	json_object_set_new(message, "text",
			    json_sprintf("%s" MESSAGE_MARK "%s%s%s]", text, member_text(target, "verdict"),
					 input ? ", input " : "", input ?: ""));
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (!json_is_null(json_object_get(target, keys[i])))
			json_object_set(json_object_get(sarif_result, "properties"), keys[i],
					json_object_get(target, keys[i]));
	if (verdict_is_triggered(verdict_of_json(target)))
		json_object_set_new(sarif_result, "level", json_string("error"));
}

void sarif_set_verdicts(json_t *sarif, const json_t *result)
{
	g_autoptr(json_t) targets = index_by_id(json_object_get(result, "targets"));
	json_t *run, *item;
	size_t i, j;

	json_array_foreach(json_object_get(sarif, "runs"), i, run)
		json_array_foreach(json_object_get(run, "results"), j, item)
			if (json_object_get(targets, target_of(item)))
				set_verdict(item, json_object_get(targets, target_of(item)));
}
