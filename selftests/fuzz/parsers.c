#include "parsers.h"

#include <glob.h>
#include <sys/mman.h>
#include <unistd.h>

const Parser *const parsers[] = {
	&parser_report, &parser_findings, &parser_diff,	   &parser_config, &parser_dictionary,
	&parser_sites,	&parser_state,	  &parser_capture, NULL,
};

void parsers_prepare(void)
{
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
	g_setenv("XDG_CACHE_HOME", "/dev/null/none", true);
	g_unsetenv("SUDO_UID");
}

void add_files(GPtrArray *samples, const char *pattern)
{
	glob_t found;

	if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
		g_error("no file matches %s; run this from the top of the source tree", pattern);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *content;
		size_t size;

		if (!g_file_get_contents(found.gl_pathv[i], &content, &size, NULL))
			g_error("cannot read %s", found.gl_pathv[i]);
		g_ptr_array_add(samples, g_bytes_new_take(content, size));
	}
	globfree(&found);
}

const char *input_file(const void *data, size_t size)
{
	static char path[32];
	static int file = -1;

	if (file < 0) {
		file = memfd_create("input", MFD_CLOEXEC);
		g_snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	}
	if (ftruncate(file, (off_t)size) != 0 || pwrite(file, data, size, 0) != (ssize_t)size)
		g_error("cannot write the input to %s", path);
	return path;
}

bool check_outcome(bool accepted, const GError *error)
{
	g_assert(accepted ? !error : error && *error->message);
	return accepted;
}
