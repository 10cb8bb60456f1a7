#include "shell.h"
#include "unit.h"

/* In CodeQL's bundle. It is never downloaded. */
#define QUERIES "codeql/cpp-queries:codeql-suites/cpp-security-extended.qls"

/* CodeQL learns the sources by watching a build, so it is given one that only compiles each unit. A unit that fails
 * does not stop it. */
static bool prepare(AnalyserJob *job, G_GNUC_UNUSED const AnalyserRequest *request, GError **error)
{
	g_autofree char *clang = find_program((const char *[]){ CLANG_NAMES, NULL });
	g_autoptr(GString) script = g_string_new(NULL);

	if (!clang)
		return fail(error, "CodeQL needs a compiler to watch; install the package clang");
	for (unsigned i = 0; i < job->sources->units->len; i++) {
		g_auto(GStrv) words = unit_words(job->sources->units->pdata[i]);

		shell_append(script, clang);
		g_string_append(script, " " CLANG_LENIENT " -c -o unit.o");
		for (char **word = words; *word; word++)
			shell_append(script, *word);
		g_string_append(script, " || :\n");
	}
	job_command(job, job->tool->program, "database", "create", "--language=cpp", "--threads=0",
		    "--command=sh build.sh", NULL);
	job_word_printf(job, "--working-dir=%s", job->folder);
	job_word_printf(job, "--source-root=%s", job->sources->root);
	job_words(job, "--", "database", NULL);
	job_command(job, job->tool->program, "database", "analyze", "--format=sarifv2.1.0", "--no-download",
		    "--threads=0", NULL);
	job_word_printf(job, "--output=%s", job->output);
	job_words(job, "--", "database", QUERIES, NULL);
	job->base = job->sources->root;
	return job_write_file(job, "build.sh", script->str, error);
}

const Analyser analyser_codeql = {
	.name = "codeql",
	.programs = { "codeql" },
	.remedy = "put GitHub's CodeQL bundle on PATH",
	.prepare = prepare,
};
