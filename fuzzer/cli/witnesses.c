#include "witnesses.h"

#include "fuzzer/exec/input_files.h"
#include "fuzzer/output/outcome.h"

static void witness_clear(void *witness)
{
	g_free(((Witness *)witness)->path);
	json_decref(((Witness *)witness)->needs);
}

/* Takes `path`. A reproducer needs what its target does, whether it was named or found. */
static void add_witness(GArray *witnesses, char *path, const json_t *result)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autoptr(json_t) targets = index_by_id(json_object_get(result, "targets"));
	json_t *needs = json_object_get(json_object_get(targets, name), "needs");

	g_array_append_vals(witnesses, &(Witness){ path, json_object_size(needs) ? json_incref(needs) : NULL }, 1);
}

static void add_reproducers(GArray *witnesses, const char *output, const char *shelf, const json_t *result)
{
	g_autoptr(GPtrArray) names = file_names(output, shelf);

	for (unsigned i = 0; i < names->len; i++)
		if (!g_str_has_suffix(names->pdata[i], ".txt") && !g_str_has_suffix(names->pdata[i], ".failing"))
			add_witness(witnesses, g_build_filename(output, shelf, names->pdata[i], NULL), result);
}

/* The crashes that a reproducer was cut from, or that it replaced, are those of its kind that no group names. */
static bool is_variant(const char *name, const json_t *result)
{
	json_t *item;
	size_t i;

	json_array_foreach(json_object_get(result, "crash_groups"), i, item)
		if (g_strcmp0(member_text(item, "input"), name) == 0)
			return json_object_get(item, "confirmed") || is_new_crash(item);
	json_array_foreach(json_object_get(result, "targets"), i, item) {
		g_autofree char *mark = g_strdup_printf(",sig:%s,", member_text(item, "kind") ?: "");

		if (strstr(name, mark))
			return true;
	}
	return false;
}

static void add_variants(GArray *witnesses, const char *output, const json_t *result)
{
	g_autoptr(GPtrArray) jobs = outcome_jobs(output);

	for (unsigned i = 0; i < jobs->len; i++) {
		g_autofree char *shelf = g_build_filename(jobs->pdata[i], "crashes", NULL);
		g_autoptr(GPtrArray) names = file_names(output, shelf);

		for (unsigned j = 0; j < names->len; j++) {
			g_autofree char *name = g_build_filename(shelf, names->pdata[j], NULL);

			if (is_variant(name, result))
				add_witness(witnesses, g_build_filename(output, name, NULL), result);
		}
	}
}

GArray *witnesses_find(const Plan *plan, char *const *named, GError **error)
{
	const char *output = plan->config->campaign.output;
	g_autoptr(json_t) result = file_exists(output, RESULT_FILE) ? outcome_result(output, error) : json_object();
	g_autoptr(GArray) witnesses = g_array_new(FALSE, FALSE, sizeof(Witness));
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	if (!result)
		return NULL;
	g_array_set_clear_func(witnesses, witness_clear);
	for (char *const *path = named; *path; path++)
		if (!seeds_list(paths, *path, error))
			return NULL;
	for (unsigned i = 0; i < paths->len; i++)
		add_witness(witnesses, g_canonicalize_filename(paths->pdata[i], NULL), result);
	if (!*named) {
		add_reproducers(witnesses, output, REPRODUCERS, result);
		add_reproducers(witnesses, output, OLD_REPRODUCERS, NULL);
		add_variants(witnesses, output, result);
	}
	if (witnesses->len)
		return g_steal_pointer(&witnesses);
	fail(error, "%s holds no input that has crashed; name one, or get one with 'ebfuzz run' before the fix",
	     *named ?: output);
	return NULL;
}
