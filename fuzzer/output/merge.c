#include "merge.h"

#include "outcome.h"
#include "stored.h"

#include <stdlib.h>

#define SCRATCH ".partial"

/* Where the inputs of other crashes go, since the job folders stay behind. */
#define CRASHES "crashes"

/* Marks each target and crash with the folder that has its input, until that is copied. */
#define HOME_KEY "home"

static const char *const lists_with_inputs[] = { "targets", "crash_groups" };

/* Links resolved, each once. */
static GPtrArray *find_outputs(char *const *names, GError **error)
{
	g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func(free);

	for (; *names; names++) {
		if (!file_exists(*names, RESULT_FILE)) {
			fail(error, "there is no " RESULT_FILE " in %s; name the output folders of 'ebfuzz run'",
			     *names);
			return NULL;
		}
		if (file_exists(*names, "queue")) {
			fail(error, "%s is the folder of one job; name the output folder that holds it", *names);
			return NULL;
		}

		char *path = realpath(*names, NULL);
		if (path && !g_ptr_array_find_with_equal_func(outputs, path, g_str_equal, NULL))
			g_ptr_array_add(outputs, path);
		else
			free(path);
	}
	return g_steal_pointer(&outputs);
}

static bool add_output(json_t *result, json_t *sarif, const GPtrArray *outputs, unsigned index, GError **error)
{
	const char *output = outputs->pdata[index];
	g_autoptr(json_t) more = outcome_result(output, error);
	g_autoptr(json_t) more_sarif = outcome_sarif(output);
	json_t *item;
	size_t i;

	if (!more)
		return false;
	if (index && g_strcmp0(member_text(result, "build"), member_text(more, "build")) != 0)
		note("%s is from another build than %s; a verdict may hold for only one of them", output,
		     (const char *)outputs->pdata[0]);
	if (!json_object_size(more_sarif))
		note("%s has no " SARIF_FILE ", so its targets are missing from the merged one", output);
	for (size_t list = 0; list < G_N_ELEMENTS(lists_with_inputs); list++)
		json_array_foreach(json_object_get(more, lists_with_inputs[list]), i, item)
			json_object_set_new(item, HOME_KEY, json_integer(index));
	result_join(result, more);
	sarif_join(sarif, more_sarif);
	return true;
}

static bool copy_input(json_t *owner, const char *key, const char *home, const char *folder, GError **error)
{
	bool is_nearest = !g_str_equal(key, "input");
	const char *id = is_nearest ? NULL : member_text(owner, "id"), *shelf = is_nearest ? NEAREST
										: id	   ? REPRODUCERS
											   : CRASHES;
	g_autoptr(GBytes) input = stored_input(home, member_text(owner, key), error);
	if (!input)
		return false;

	g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, input);
	g_autofree char *name = g_build_filename(shelf, id ?: digest, NULL);
	g_autofree char *account_name = g_strconcat(name, ".txt", NULL);
	g_autofree char *account = stored_account_moved(home, member_text(owner, key), folder, name);
	json_object_set_new(owner, key, json_string(name));
	return file_make_folder(folder, shelf, error) && file_write(folder, name, input_of(input), SCRATCH, error) &&
	       (!account || file_write(folder, account_name, input_of_text(account), SCRATCH, error));
}

static bool copy_inputs(json_t *result, const GPtrArray *outputs, const char *folder, GError **error)
{
	json_t *item;
	size_t i;

	for (size_t list = 0; list < G_N_ELEMENTS(lists_with_inputs); list++) {
		json_array_foreach(json_object_get(result, lists_with_inputs[list]), i, item) {
			const char *home = outputs->pdata[json_integer_value(json_object_get(item, HOME_KEY))];

			json_object_del(item, HOME_KEY);
			for (const char *const *key = input_keys; *key && !g_str_equal(home, folder); key++)
				if (member_text(item, *key) && !copy_input(item, *key, home, folder, error))
					return false;
		}
	}
	return true;
}

/* Without this, the targets of a task that never started would be missing without a word. */
static void note_missing_shards(const json_t *shards)
{
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL); /* how many, by the N of K/N */
	gpointer total, count;
	GHashTableIter each;
	json_t *shard;
	size_t i;

	json_array_foreach(shards, i, shard) {
		const char *slash = strchr(json_string_value(shard) ?: "", '/');

		total = GSIZE_TO_POINTER(slash ? g_ascii_strtoull(slash + 1, NULL, 10) : 0);
		g_hash_table_insert(found, total,
				    GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(found, total)) + 1));
	}
	for (g_hash_table_iter_init(&each, found); g_hash_table_iter_next(&each, &total, &count);)
		if (GPOINTER_TO_SIZE(count) < GPOINTER_TO_SIZE(total))
			note("only %zu of %zu shards have a result, so the targets of the others may be missing",
			     GPOINTER_TO_SIZE(count), GPOINTER_TO_SIZE(total));
}

static bool write_merged(json_t *result, json_t *sarif, const GPtrArray *outputs, const char *output, GError **error)
{
	if (!file_make_folder(output, "", error))
		return false;

	g_autofree char *folder = realpath(output, NULL);
	g_autoptr(GPtrArray) jobs = outcome_jobs(output);
	g_autoptr(GPtrArray) folders = g_ptr_array_new();
	if (!folder)
		return fail_errno(error, "cannot open %s", output);
	if (jobs->len && (outputs->len > 1 || !g_str_equal(outputs->pdata[0], folder)))
		return fail(error, "%s holds a campaign, whose result would be lost; name another --output", output);
	g_ptr_array_add(folders, folder);
	for (unsigned i = 0; i < outputs->len; i++)
		if (!g_str_equal(outputs->pdata[i], folder))
			g_ptr_array_add(folders, outputs->pdata[i]);
	g_ptr_array_add(folders, NULL);

	g_auto(Lock) lock = outcome_lock(folder);
	/* An earlier merge into this folder may have left reproducers that no longer hold. */
	return (jobs->len || outcome_set_aside(folder, result, error)) && copy_inputs(result, outputs, folder, error) &&
	       outcome_write((const char *const *)folders->pdata, result, json_object_size(sarif) ? sarif : NULL, NULL,
			     SCRATCH, error);
}

json_t *outputs_merge(char *const *names, const char *destination, GError **error)
{
	g_autoptr(json_t) result = json_object();
	g_autoptr(json_t) sarif = json_object();
	g_autoptr(GPtrArray) outputs = find_outputs(names, error);

	for (unsigned i = 0; outputs && i < outputs->len; i++)
		if (!add_output(result, sarif, outputs, i, error))
			return NULL;
	if (!outputs || !write_merged(result, sarif, outputs, destination, error))
		return NULL;
	note_missing_shards(json_object_get(result, "shards"));
	return g_steal_pointer(&result);
}
