#include "join.h"

#include "saved.h"
#include "technique_json.h"

Verdict verdict_of_json(const json_t *target)
{
	Verdict verdict = 0;

	while (verdict <= VERDICT_NOT_BUILT && g_strcmp0(verdict_name(verdict), member_text(target, "verdict")) != 0)
		verdict++;
	return verdict;
}

const char *const input_keys[] = { "input", "reached_input", "nearest_input", NULL };

const char *nearest_input_of(const json_t *target)
{
	return member_text(target, "reached_input") ?: member_text(target, "nearest_input");
}

bool is_fragile(const json_t *target)
{
	return json_is_true(json_object_get(target, "fragile"));
}

bool is_new_crash(const json_t *group)
{
	return json_is_true(json_object_get(group, "new"));
}

/* Files are copied by these names, so none may lead out of the folder. */
static bool has_safe_input(const json_t *owner)
{
	for (const char *const *key = input_keys; *key; key++) {
		const char *input = member_text(owner, *key);

		if (input && (g_path_is_absolute(input) || strstr(input, "../")))
			return false;
	}
	return true;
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
		if (!member_text(item, "kind") || member_text(item, "id") || !has_safe_input(item))
			return false;
	return json_is_array(targets) && member_number(result, "format") == RESULT_FORMAT && saved_numbers_fit(result);
}

json_t *result_load(const char *path, GError **error)
{
	g_autoptr(json_t) result = saved_load(path, error);

	if (!result)
		return NULL;
	if (member_number(result, "format") > RESULT_FORMAT)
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
	if (is_fragile(a) != is_fragile(b))
		return is_fragile(b);
	if (verdict_is_triggered(verdict_of_json(a)))
		return member_number(a, "seconds") < member_number(b, "seconds");
	if (member_number(a, "best_state_score") != member_number(b, "best_state_score"))
		return member_number(a, "best_state_score") > member_number(b, "best_state_score");
	if (!nearest_input_of(a) != !nearest_input_of(b))
		return nearest_input_of(a);
	return json_is_object(json_object_get(a, "blocking_branch")) &&
	       !json_is_object(json_object_get(b, "blocking_branch"));
}

static void join_target(json_t *sum, json_t *more)
{
	g_autoptr(json_t) worse = json_copy(is_better(more, sum) ? sum : more);

	if (is_better(more, sum)) {
		/* A result of an earlier release lacks some of these. */
		for (const char *const *key =
			     (const char *const[]){ "confirmed", "explanation", "reached_input", "nearest_input",
						    "kind", "fragile", "reasons", "needs", "group", "advice", NULL };
		     *key; key++)
			json_object_del(sum, *key);
		json_object_update_new(sum, json_deep_copy(more));
	}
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
			g_autoptr(json_t) earlier = json_copy(group);
			bool proves_more = is_new_crash(more) > is_new_crash(group) ||
					   (json_object_get(more, "confirmed") && !json_object_get(group, "confirmed"));

			if (proves_more)
				json_object_update_new(group, json_deep_copy(more));
			add_count(group, proves_more ? earlier : more, "count");
			return;
		}
	}
	json_array_append_new(groups, json_deep_copy(more));
}

void result_join(json_t *sum, const json_t *more)
{
	json_t *item;
	size_t i;

	if (!json_object_size(sum)) {
		json_object_update_new(sum, json_deep_copy(more));
		techniques_join(sum, NULL);
		return;
	}
	keep_greater(sum, more, "seconds");
	keep_greater(sum, more, "setup_seconds");
	add_count(sum, more, "executions");
	add_count(sum, more, "terminated_early");
	techniques_join(sum, more);
	join_targets(json_object_get(sum, "targets"), json_object_get(more, "targets"));

	json_t *groups = member_list(sum, "crash_groups");
	json_array_foreach(json_object_get(more, "crash_groups"), i, item)
		join_crash_group(groups, item);
	json_object_set_new(sum, "other_crashes", json_integer((json_int_t)json_array_size(groups)));
	json_array_foreach(json_object_get(more, "shards"), i, item)
		if (!list_holds(json_object_get(sum, "shards"), item))
			json_array_append_new(member_list(sum, "shards"), json_deep_copy(item));
}
