/* Describing a job, and keeping its output for the next scan. */
#include "unit.h"
#include "user.h"

#include <glib/gstdio.h>

#define OUTPUT_SUFFIX ".findings"
/* Marks a job that would use up its time limit again in every scan. Other failures are quick, and are tried again. */
#define TOO_SLOW_SUFFIX ".too-slow"

char *find_program(const char *const *names)
{
	for (; *names; names++) {
		g_autofree char *own = g_build_filename(g_get_home_dir(), ".local", "bin", *names, NULL);
		char *found = g_find_program_in_path(*names) ?: g_find_program_in_path(own);

		if (found)
			return found;
	}
	return NULL;
}

AnalyserJob *job_new(Tool *tool, const Sources *sources, const Unit *unit, const char *folder)
{
	AnalyserJob *job = g_new0(AnalyserJob, 1);

	job->tool = tool;
	job->sources = sources;
	job->unit = unit;
	job->folder = g_strdup(folder);
	job->log = g_build_filename(folder, "log", NULL);
	job->output = tool->analyser->log_format ? g_strdup(job->log) : g_build_filename(folder, "output", NULL);
	job->directory = unit ? unit->directory : job->folder;
	job->base = unit ? unit->directory : "/";
	job->commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	job->inputs = g_checksum_new(G_CHECKSUM_SHA256);
	job->environment = g_environ_setenv(g_get_environ(), "HOME", g_get_home_dir(), TRUE);
	job->environment = g_environ_setenv(job->environment, "TMPDIR", folder, TRUE);
	/* The readers know the tools' messages in English only. */
	job->environment = g_environ_setenv(job->environment, "LC_ALL", "C.UTF-8", TRUE);
	job->environment = g_environ_unsetenv(job->environment, "LANGUAGE");
	return job;
}

void job_free(AnalyserJob *job)
{
	g_free(job->folder);
	g_free(job->log);
	g_free(job->output);
	g_ptr_array_unref(job->commands);
	g_strfreev(job->environment);
	g_checksum_free(job->inputs);
	g_free(job->failure);
	g_free(job);
}

static GPtrArray *last_command(const AnalyserJob *job)
{
	return job->commands->pdata[job->commands->len - 1];
}

static void add_words(AnalyserJob *job, va_list words)
{
	for (const char *word; (word = va_arg(words, const char *));)
		g_ptr_array_add(last_command(job), g_strdup(word));
}

void job_command(AnalyserJob *job, const char *program, ...)
{
	va_list words;

	g_ptr_array_add(job->commands, g_ptr_array_new_null_terminated(0, g_free, TRUE));
	g_ptr_array_add(last_command(job), g_strdup(program));
	va_start(words, program);
	add_words(job, words);
	va_end(words);
}

void job_words(AnalyserJob *job, ...)
{
	va_list words;

	va_start(words, job);
	add_words(job, words);
	va_end(words);
}

void job_word_printf(AnalyserJob *job, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_ptr_array_add(last_command(job), g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

void job_unit_words(AnalyserJob *job, const Unit *unit)
{
	g_auto(GStrv) words = unit_words(unit);

	for (char **word = words; *word; word++)
		job_words(job, *word, NULL);
}

bool job_write_file(const AnalyserJob *job, const char *name, const char *text, GError **error)
{
	g_autofree char *path = g_build_filename(job->folder, name, NULL);
	g_autofree char *parent = g_path_get_dirname(path);

	if (g_mkdir_with_parents(parent, 0700) != 0)
		return fail_errno(error, "cannot create %s", parent);
	return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

bool job_write_json(const AnalyserJob *job, const char *name, const json_t *value, GError **error)
{
	g_autofree char *text = json_dumps(value, 0);

	g_checksum_update(job->inputs, (const guchar *)text, -1);
	return job_write_file(job, name, text, error);
}

/* Named for all that decides the output. The tool's file stands for its version, which is slow to ask for. */
static char *cache_path(const AnalyserJob *job, const char *suffix)
{
	g_autofree char *folder = user_cache_folder("scans");
	g_autoptr(GString) key = g_string_new(job->unit ? job->unit->digest : job->sources->digest);
	GStatBuf program;

	if (!folder || g_stat(job->tool->program, &program) != 0)
		return NULL;
	g_string_append_printf(key, "\n%s %s %jd %jd", EBFUZZ_VERSION, g_checksum_get_string(job->inputs),
			       (intmax_t)program.st_size, (intmax_t)program.st_mtime);
	for (unsigned i = 0; i < job->commands->len; i++) {
		g_autofree char *command = g_strjoinv("\n", (char **)((GPtrArray *)job->commands->pdata[i])->pdata);
		g_auto(GStrv) around_folder = g_strsplit(command, job->folder, -1);

		for (char **piece = around_folder; *piece; piece++)
			g_string_append_printf(key, "\n%s", *piece);
	}

	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, key->len);
	return g_strconcat(folder, "/", name, suffix, NULL);
}

bool job_restore(AnalyserJob *job)
{
	g_autofree char *path = cache_path(job, OUTPUT_SUFFIX), *mark = cache_path(job, TOO_SLOW_SUFFIX);

	if (mark && g_file_test(mark, G_FILE_TEST_IS_REGULAR)) {
		job->failure = g_strdup_printf("over the time limit in an earlier scan; delete %s to try again", mark);
		return true;
	}
	if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return false;
	g_free(job->output);
	job->output = g_steal_pointer(&path);
	return true;
}

/* A scan that cannot be cached is only slower the next time, so nothing here is an error. */
void job_store(const AnalyserJob *job)
{
	g_autofree char *path = cache_path(job, job->too_slow ? TOO_SLOW_SUFFIX : OUTPUT_SUFFIX), *text = NULL;
	gsize length = 0;

	if (!path || g_str_equal(path, job->output))
		return;
	if (job->too_slow || g_file_get_contents(job->output, &text, &length, NULL))
		g_file_set_contents(path, text ?: "", length, NULL);
}
