#include "outcome.h"

#include "html.h"
#include "sarif.h"
#include "saved.h"
#include "stored.h"
#include "text.h"

#include <stdio.h>
#include <xxhash.h>

/* Names the build and targets that the verdicts are for. */
#define PLAN_FILE ".aim"
#define PLAN_LIMIT 4096 /* bytes; it holds one digest */

/* Seconds. A job holds the lock briefly, unless it has been suspended. */
#define LOCK_PATIENCE 5.0

GPtrArray *outcome_jobs(const char *folder)
{
	GPtrArray *jobs = file_names(folder, ".");

	for (unsigned i = jobs->len; i-- > 0;) {
		g_autofree char *job = g_build_filename(folder, jobs->pdata[i], NULL);

		if (!file_exists(job, "queue") || !file_exists(job, RESULT_FILE))
			g_ptr_array_remove_index(jobs, i);
	}
	return jobs;
}

static GPtrArray *parts_of(const char *folder, const char *name)
{
	g_autoptr(GPtrArray) jobs = outcome_jobs(folder);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (unsigned i = 0; i < jobs->len; i++)
		g_ptr_array_add(paths, g_build_filename(folder, jobs->pdata[i], name, NULL));
	if (!paths->len)
		g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
	return paths;
}

json_t *outcome_result(const char *folder, GError **error)
{
	g_autoptr(GPtrArray) paths = parts_of(folder, RESULT_FILE);
	g_autoptr(json_t) sum = json_object();

	for (unsigned i = 0; i < paths->len; i++) {
		g_autoptr(json_t) part = result_load(paths->pdata[i], error);

		if (!part)
			return NULL;
		result_join(sum, part);
	}
	return g_steal_pointer(&sum);
}

json_t *outcome_sarif(const char *folder)
{
	g_autoptr(GPtrArray) paths = parts_of(folder, SARIF_FILE);
	json_t *sum = json_object();

	for (unsigned i = 0; i < paths->len; i++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(json_t) part = saved_load(paths->pdata[i], &error);

		sarif_restore(part);
		if (part)
			sarif_join(sum, part);
		else if (g_file_test(paths->pdata[i], G_FILE_TEST_EXISTS))
			note("findings may be missing from " SARIF_FILE ": %s", error->message);
	}
	return sum;
}

bool outcome_write(const char *const *folders, json_t *result, json_t *sarif, const char *source, const char *scratch,
		   GError **error)
{
	if (!file_write_json(folders[0], RESULT_FILE, result, scratch, error))
		return false;
	if (!sarif)
		return true;
	sarif_set_verdicts(sarif, result);
	sarif_fit_for_upload(sarif, result);

	g_autofree char *page = html_report(result, folders, source);
	return file_write_json(folders[0], SARIF_FILE, sarif, scratch, error) &&
	       file_write(folders[0], REPORT_FILE, input_of_text(page), scratch, error);
}

Lock outcome_lock(const char *folder)
{
	return file_lock(folder, LOCK_FILE, LOCK_PATIENCE);
}

/* Under a name that its content decides, so that those of several builds can lie side by side. */
static bool set_aside(const char *folder, const char *id, GError **error)
{
	static const char *const suffixes[] = { ".txt", "" };
	g_autofree char *name = g_build_filename(REPRODUCERS, id, NULL), *path = g_build_filename(folder, name, NULL);
	g_autoptr(GBytes) content = stored_input(folder, name, NULL);
	Input input = content ? input_of(content) : input_of_text(id);

	if (!file_make_folder(folder, OLD_REPRODUCERS, error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		g_autofree char *from = g_strconcat(path, suffixes[i], NULL);
		g_autofree char *to = g_strdup_printf("%s/" OLD_REPRODUCERS "/%s.%08x%s", folder, id,
						      (uint32_t)XXH3_64bits(input.bytes, input.length), suffixes[i]);

		if (rename(from, to) != 0 && !*suffixes[i])
			return fail_errno(error, "cannot move %s to %s", from, to);
	}
	return true;
}

bool outcome_set_aside(const char *folder, const json_t *result, GError **error)
{
	g_autoptr(json_t) targets = index_by_id(json_object_get(result, "targets"));
	g_autoptr(GPtrArray) names = file_names(folder, REPRODUCERS);

	for (unsigned i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		bool is_current = member_text(json_object_get(targets, name), "input");

		if (!is_current && !g_str_has_suffix(name, ".txt") && !set_aside(folder, name, error))
			return false;
	}
	return true;
}

static bool check_none_runs(const char *folder, const GPtrArray *jobs, const char *own, GError **error)
{
	for (unsigned i = 0; i < jobs->len; i++) {
		g_autofree char *job = g_build_filename(folder, jobs->pdata[i], NULL);

		if (g_str_equal(jobs->pdata[i], own))
			continue;

		g_auto(Lock) lock = file_lock(job, LOCK_FILE, JOB_LOCK_PATIENCE);
		if (lock < 0)
			return fail(error,
				    "a campaign with another build or other targets is using %s; give all shards the "
				    "same, or name another [campaign] output",
				    job);
	}
	return true;
}

/* Each step can be repeated after a kill. The joined result.json stays until the first job replaces it. */
static bool start_anew(const char *folder, const GPtrArray *jobs, GError **error)
{
	static const char *const stale[] = { SARIF_FILE,   REPORT_FILE,	 STATE_FILE,
					     HISTORY_FILE, DETAILS_FILE, "plot_data" };

	for (unsigned i = 0; i <= jobs->len; i++) {
		g_autofree char *part = g_build_filename(folder, i < jobs->len ? jobs->pdata[i] : ".", NULL);

		for (size_t j = 0; j < G_N_ELEMENTS(stale); j++)
			file_remove(part, stale[j]);
		if (i < jobs->len)
			file_remove(part, RESULT_FILE);
	}
	return outcome_set_aside(folder, NULL, error);
}

bool outcome_claim(const char *folder, const char *plan_id, const char *job, const char *scratch, GError **error)
{
	g_autofree char *path = g_build_filename(folder, PLAN_FILE, NULL);
	g_autofree char *earlier = text_read(path, PLAN_LIMIT, NULL);
	g_autoptr(GPtrArray) jobs = outcome_jobs(folder);

	if (g_strcmp0(earlier, plan_id) == 0)
		return true;
	if (!check_none_runs(folder, jobs, job, error))
		return false;
	if (earlier)
		note("the build, command or targets have changed; the corpus is kept, and the verdicts are worked out "
		     "anew");
	return start_anew(folder, jobs, error) && file_write(folder, PLAN_FILE, input_of_text(plan_id), scratch, error);
}
