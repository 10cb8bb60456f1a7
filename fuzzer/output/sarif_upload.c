#include "join.h"
#include "sarif.h"

/* GitHub's limits. */
#define MAX_RUNS 20
#define MAX_RESULTS 25000
#define MAX_TAGS 20

/* Among the properties of a run, its results that raise no alert. Among those of the file, its runs over the limit. */
#define SET_ASIDE "setAside"

static json_t *properties_of(json_t *owner)
{
	if (!json_is_object(json_object_get(owner, "properties")))
		json_object_set_new(owner, "properties", json_object());
	return json_object_get(owner, "properties");
}

static void set_aside(json_t *owner, json_t *item)
{
	json_array_append(member_list(properties_of(owner), SET_ASIDE), item);
}

static bool is_triggered(json_t *result)
{
	return json_object_get(properties_of(result), NEW_CRASH_MARK) ||
	       verdict_is_triggered(verdict_of_json(properties_of(result)));
}

/* A line is only a place to aim at. With a base, a crash on it may be an old one, and a new one has its own result. */
static bool raises_alert(json_t *result, bool has_base)
{
	const char *finding = member_text(properties_of(result), "finding") ?: "";

	return (!g_str_has_prefix(finding, "diff:") && !g_str_has_prefix(finding, "line:")) ||
	       (is_triggered(result) && !has_base);
}

static void fit_results(json_t *run, bool has_base)
{
	json_t *results = member_list(run, "results"), *kept = json_array(), *result;
	size_t room = MAX_RESULTS, i;

	json_array_foreach(results, i, result)
		room -= room && is_triggered(result);
	json_array_foreach(results, i, result) {
		bool fits = json_array_size(kept) < MAX_RESULTS && (is_triggered(result) || room);

		if (!fits || !raises_alert(result, has_base)) {
			set_aside(run, result);
			continue;
		}
		room -= !is_triggered(result);
		json_array_append(kept, result);
	}
	json_object_set_new(run, "results", kept);
}

static void fit_tags(json_t *run)
{
	json_t *rule;
	size_t i;

	json_array_foreach(json_object_get(sarif_driver(run), "rules"), i, rule) {
		json_t *tags = json_object_get(json_object_get(rule, "properties"), "tags");

		while (json_array_size(tags) > MAX_TAGS)
			json_array_remove(tags, json_array_size(tags) - 1);
	}
}

void sarif_fit_for_upload(json_t *sarif, const json_t *result)
{
	json_t *runs = member_list(sarif, "runs"), *item;
	size_t i;

	json_array_foreach(json_object_get(result, "crash_groups"), i, item)
		if (is_new_crash(item))
			sarif_add_new_crash(sarif, item);
	json_array_foreach(runs, i, item) {
		fit_results(item, member_text(result, "base"));
		fit_tags(item);
	}
	while (json_array_size(runs) > MAX_RUNS) {
		set_aside(sarif, json_array_get(runs, MAX_RUNS));
		json_array_remove(runs, MAX_RUNS);
	}
}

static void take_back(json_t *owner, const char *list)
{
	json_t *properties = json_object_get(owner, "properties");

	if (json_object_get(properties, SET_ASIDE))
		json_array_extend(member_list(owner, list), json_object_get(properties, SET_ASIDE));
	json_object_del(properties, SET_ASIDE);
}

void sarif_restore(json_t *sarif)
{
	json_t *run;
	size_t i;

	take_back(sarif, "runs");
	json_array_foreach(json_object_get(sarif, "runs"), i, run) {
		json_t *results = json_object_get(run, "results");

		for (size_t j = json_array_size(results); j-- > 0;)
			if (json_object_get(json_object_get(json_array_get(results, j), "properties"), NEW_CRASH_MARK))
				json_array_remove(results, j);
		take_back(run, "results");
	}
}
