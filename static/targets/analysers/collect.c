/* From the output of a tool's jobs to its findings, and to the files that it could not analyse. */
#include "analyser.h"

static bool read_output(const AnalyserJob *job, Findings *found, GError **error)
{
	const Analyser *analyser = job->tool->analyser;

	if (job->too_slow)
		job_store(job);
	if (job->failure)
		return fail(error, "%s", job->failure);
	if (!g_file_test(job->output, G_FILE_TEST_EXISTS))
		return fail(error, "it wrote no results");
	if (!findings_read_output(found, job->output, analyser->log_format, error))
		return false;
	job_store(job);
	for (unsigned i = 0; analyser->failure_rules && i < found->items->len; i++) {
		const Finding *finding = found->items->pdata[i];

		if (finding->rule && g_strv_contains(analyser->failure_rules, finding->rule))
			return fail(error, "%s at line %u", finding->rule, finding->place.line);
	}
	return true;
}

static void make_absolute(Frame *place, const char *base)
{
	g_autofree char *path = g_canonicalize_filename(place->file, base);

	place->file = g_intern_string(path);
}

/* `seen` drops repeats: a header's findings come from each unit that includes it. */
static void take_findings(Findings *findings, Findings *found, const AnalyserJob *job, GHashTable *seen)
{
	const Analyser *analyser = job->tool->analyser;

	for (unsigned i = 0; i < found->items->len; i++) {
		Finding *finding = found->items->pdata[i];
		Frame *place = &finding->place;

		if (!finding->kinds && !analyser->keep_all)
			continue;
		finding->tool = g_intern_string(analyser->name);
		make_absolute(place, job->base);
		for (unsigned j = 0; j < finding->flow->len; j++)
			make_absolute(&g_array_index(finding->flow, Frame, j), job->base);
		if (g_hash_table_add(seen, g_strdup_printf("%s:%u:%u %s %s", place->file, place->line, place->column,
							   finding->rule ?: "", place->function ?: "")))
			g_ptr_array_add(findings->items, g_steal_pointer(&found->items->pdata[i]));
	}
}

static void record_gaps(Findings *findings, const Tool *tool, const Sources *sources, GHashTable *analysed)
{
	for (unsigned i = 0; tool->analyser->per_unit && i < sources->units->len; i++) {
		const Unit *unit = sources->units->pdata[i];

		if (!g_hash_table_contains(analysed, unit))
			g_ptr_array_add(findings->gaps, (char *)g_intern_string(unit->file));
	}
}

bool tool_collect(const Tool *tool, const Sources *sources, const GPtrArray *jobs, Findings *findings)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) analysed = g_hash_table_new(NULL, NULL);
	g_autofree char *first_failure = NULL;
	const char *name = tool->analyser->name;
	unsigned succeeded = 0, failed = 0;

	for (unsigned i = 0; i < jobs->len; i++) {
		const AnalyserJob *job = jobs->pdata[i];
		g_autoptr(Findings) found = findings_new();
		g_autoptr(GError) error = NULL;

		if (job->tool != tool)
			continue;
		if (read_output(job, found, &error)) {
			take_findings(findings, found, job, seen);
			g_hash_table_add(analysed, (Unit *)job->unit);
			succeeded++;
		} else if (failed++ == 0) {
			first_failure =
				g_strjoin(": ", job->unit ? job->unit->file : "the program", error->message, NULL);
		}
	}
	if (!succeeded) {
		if (failed)
			note("%s failed and does not count towards the scores; on %s", name, first_failure);
		else
			note("%s analyses only C, and the program has none", name);
		return false;
	}
	findings_add_tool(findings, name);
	record_gaps(findings, tool, sources, analysed);
	if (tool->cached == succeeded + failed)
		note("%s: %u found, from the cache", name, g_hash_table_size(seen));
	else
		note("%s: %u found in %.1f s", name, g_hash_table_size(seen), tool->seconds);
	if (failed)
		note("%s failed on %u of %u files and does not count for those; first on %s", name, failed,
		     succeeded + failed, first_failure);
	return true;
}
