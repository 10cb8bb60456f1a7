#include "unit.h"

static json_t *database_entry(const Unit *unit)
{
	json_t *arguments = json_pack("[sss]", unit->is_cxx ? "clang++" : "clang", "-c", CLANG_LENIENT);
	g_auto(GStrv) words = unit_words(unit);

	for (char **word = words; *word; word++)
		json_array_append_new(arguments, json_string(*word));
	return json_pack("{ss ss so}", "directory", unit->directory, "file", unit->file, "arguments", arguments);
}

static bool prepare(AnalyserJob *job, G_GNUC_UNUSED const AnalyserRequest *request, GError **error)
{
	g_autoptr(json_t) database = json_array();

	for (unsigned i = 0; i < job->sources->units->len; i++)
		json_array_append_new(database, database_entry(job->sources->units->pdata[i]));
	job_command(job, job->tool->program, "run", "--no-progress-bar", "--keep-going", "--pulse", "--bufferoverrun",
		    "--project-root", job->sources->root, NULL);
	job_word_printf(job, "--compilation-database=%s/compile_commands.json", job->folder);
	job_word_printf(job, "--results-dir=%s/results", job->folder);
	g_free(job->output);
	job->output = g_build_filename(job->folder, "results", "report.json", NULL);
	job->base = job->sources->root;
	return job_write_json(job, "compile_commands.json", database, error);
}

const Analyser analyser_infer = {
	.name = "infer",
	.programs = { "infer" },
	.remedy = "put a release from fbinfer.com on PATH",
	.prepare = prepare,
};
