#include "libraries.h"

#include "binary.h"
#include "user.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The system's loader and not the one that the file names, which could be any program. */
#define LOADER "/lib64/ld-linux-x86-64.so.2"

/* Levels of folders. Two reach plugins/.libs/ and lib/NAME/. */
#define SEARCH_DEPTH 2
/* Entries looked at, so that a program in a home folder or /tmp does not take seconds to find. */
#define SEARCH_ENTRIES_MAX 20000

/* Seconds for the loader's listing. It takes milliseconds, unless a library is a pipe or on a dead mount. */
#define LISTING_TIME_LIMIT 60

static void prepare_loader(void *user)
{
	alarm(LISTING_TIME_LIMIT);
	if (!user_become(*(const User *)user))
		_exit(EXIT_FAILURE);
}

/* The line is "\tNAME => PATH (ADDRESS)" or "\tPATH (ADDRESS)". */
static void add_listed(char *line, const char *cwd, GPtrArray *paths)
{
	char *address = g_strrstr(line, " (0x"), *arrow = strstr(line, " => ");
	if (!address)
		return;

	*address = '\0';
	const char *path = arrow ? arrow + strlen(" => ") : g_strchug(line);
	if (arrow || strchr(path, '/'))
		g_ptr_array_add(paths, g_canonicalize_filename(path, cwd));
}

bool libraries_needed(const char *path, const char *cwd, char **environment, GPtrArray *paths, GError **error)
{
	char *argv[] = { LOADER, "--list", (char *)path, NULL };
	g_autofree char *listing = NULL, *complaint = NULL;
	User user = user_invoking();
	int status;

	if (!g_spawn_sync(cwd, argv, environment, G_SPAWN_DEFAULT, prepare_loader, &user, &listing, &complaint, &status,
			  error))
		return false;
	if (WIFSIGNALED(status))
		return fail(error, "cannot list the libraries of %s: %s; check that 'ldd' can", path,
			    g_strsignal(WTERMSIG(status)));
	if (status != 0)
		return fail(error, "%s\nif a library is elsewhere, add env = LD_LIBRARY_PATH=FOLDER to [program]",
			    g_strchomp(complaint));

	g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
	for (char **line = lines; *line; line++)
		add_listed(*line, cwd, paths);
	return true;
}

/* Whether libNAME.a lies beside it. A program that does not name such a library has the archive's copy of its code. */
static bool has_static_twin(const char *folder, const char *name)
{
	g_autofree char *archive = g_strdup_printf("%s/%.*s.a", folder, (int)(strstr(name, ".so") - name), name);

	return g_str_has_prefix(name, "lib") && g_file_test(archive, G_FILE_TEST_EXISTS);
}

static bool is_instrumented_library(const char *path)
{
	g_autoptr(Binary) binary = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? binary_open(path, NULL) : NULL;

	return binary && binary_is_instrumented(binary) && !binary_is_dynamic(binary);
}

static void search_folder(const char *folder, GPtrArray *paths, GPtrArray *subfolders, unsigned *budget)
{
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

	for (const char *name; listing && *budget > 0 && (name = g_dir_read_name(listing)); --*budget) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		if (g_file_test(path, G_FILE_TEST_IS_DIR))
			g_ptr_array_add(subfolders, g_steal_pointer(&path));
		else if ((g_str_has_suffix(name, ".so") || strstr(name, ".so.")) && !has_static_twin(folder, name) &&
			 is_instrumented_library(path))
			g_ptr_array_add(paths, g_steal_pointer(&path));
	}
}

void libraries_near(const char *folder, GPtrArray *paths)
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
	unsigned budget = SEARCH_ENTRIES_MAX, next = 0;

	g_ptr_array_add(folders, g_strdup(folder));
	for (unsigned depth = 0; depth <= SEARCH_DEPTH; depth++)
		for (unsigned level_end = folders->len; next < level_end; next++)
			search_folder(folders->pdata[next], paths, folders, &budget);
}
