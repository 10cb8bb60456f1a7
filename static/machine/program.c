/* The files of a program that was not built with ebfuzz-cc, and which of them are worth decoding. */
#include "static/graph/program.h"

#include "arrays.h"
#include "machine.h"
#include "report.h"
#include "static/graph/binary.h"
#include "static/targets/symbols/debug_search.h"
#include "static/targets/symbols/ownership.h"
#include "user.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where distributions put the libraries that all programs share. */
static bool is_shared_by_all(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return strstr(path, "/x86_64-linux-gnu/") || g_str_has_suffix(folder, "/usr/lib64") ||
	       g_str_has_suffix(folder, "/usr/lib") || g_str_equal(folder, "/lib64") || g_str_equal(folder, "/lib");
}

/* Such a library is the program's own too if it bears its name, as libcurl does for curl. */
static bool is_own(const Program *program, const char *library)
{
	const char *path = path_as_mapped(library);
	g_autofree char *namesake = g_strconcat("lib", path_base(path_as_mapped(program->executable)), NULL);

	return !module_is_system(path) &&
	       (!is_shared_by_all(path) ||
		(g_str_has_prefix(path_base(path), namesake) && !g_ascii_isalpha(path_base(path)[strlen(namesake)])));
}

static bool is_named(const char *library, const char *name)
{
	g_autofree char *real = realpath(name, NULL);
	const char *path = path_as_mapped(library);

	return g_strcmp0(real, path) == 0 || g_str_has_prefix(path_base(path), path_base(name));
}

static bool has_named(const GPtrArray *paths, const char *name)
{
	for (unsigned i = 0; i < paths->len; i++)
		if (is_named(paths->pdata[i], name))
			return true;
	return false;
}

static void choose_modules(Program *program, char *const *names)
{
	GPtrArray *others = program->other_libraries;

	for (unsigned i = 0; i < others->len;) {
		bool wanted = is_own(program, others->pdata[i]);

		for (char *const *name = names; name && *name; name++)
			wanted |= is_named(others->pdata[i], *name);
		if (wanted)
			g_ptr_array_add(program->modules, g_ptr_array_steal_index(others, i));
		else
			i++;
	}
}

static GHashTable *exports_of(const char *path)
{
	g_autoptr(Binary) binary = binary_open(path, NULL);
	g_autoptr(GHashTable) imports = g_hash_table_new(NULL, NULL);
	GHashTable *exports = g_hash_table_new(NULL, NULL);

	if (binary)
		binary_dynamic_symbols(binary, imports, exports);
	return exports;
}

/* A report from another machine may have another version of it, and one with source lines names no files. */
static bool is_in_library(const Frame *frame, const char *library, GHashTable *exports)
{
	const char *name = path_base(path_as_mapped(library)), *version = strstr(name, ".so");

	if (frame->module)
		return version && strncmp(path_base(frame->module), name, version - name + strlen(".so")) == 0;
	return g_hash_table_contains(exports, frame->function);
}

static bool is_reported(const char *library, const GPtrArray *reports)
{
	g_autoptr(GHashTable) exports = exports_of(library);

	for (unsigned i = 0; i < reports->len; i++)
		ARRAY_FOR_EACH(Stack, stack, ((const Report *)reports->pdata[i])->stacks)
			ARRAY_FOR_EACH(Frame, frame, stack->frames)
				if (is_in_library(frame, library, exports))
					return true;
	return false;
}

void program_borrow_libraries(Program *program, const GPtrArray *reports)
{
	GPtrArray *others = program->other_libraries;

	for (unsigned i = others->len; i-- > 0;) {
		if (module_is_system(path_as_mapped(others->pdata[i])) || !is_reported(others->pdata[i], reports))
			continue;
		g_ptr_array_add(program->modules, g_ptr_array_steal_index(others, i));
		program->borrowed_module_count++;
	}
}

Program *program_from_command(char *const *argv, const char *cwd, char *const *environment, char *const *libraries,
			      GError **error)
{
	g_autoptr(Program) program = program_with_libraries(argv[0], cwd, environment, error);
	if (!program)
		return NULL;

	choose_modules(program, libraries);
	for (; libraries && *libraries; libraries++) {
		if (has_named(program->modules, *libraries))
			continue;

		char *plugin = realpath(*libraries, NULL);
		if (!plugin) {
			fail(error, "%s links no library %s, and there is no such file; correct [program] library",
			     program->executable, *libraries);
			return NULL;
		}
		g_ptr_array_add(program->modules, plugin);
	}
	return g_steal_pointer(&program);
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat left, right;

	return stat(a, &left) == 0 && stat(b, &right) == 0 && left.st_dev == right.st_dev &&
	       left.st_ino == right.st_ino;
}

/* A path that stays valid when the process ends. NULL with errno on failure. */
static char *hold(Program *program, const char *link)
{
	int file = open(link, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return NULL;

	g_array_append_val(program->held_files, file);
	return g_strdup_printf("/proc/%d/fd/%d", getpid(), file);
}

/*
 * The plainest path to the file behind a link in /proc/PID: its own, the same under the process's root, where its
 * debug files are too, or else that of a descriptor. NULL with errno on failure.
 */
static char *find_mapped(Program *program, const char *root, const char *link)
{
	const char *path = path_as_mapped(link);
	g_autofree char *within = g_strconcat(root, path, NULL);

	if (path != g_intern_string(link) && is_same_file(path, link))
		return g_strdup(path);
	return is_same_file(within, link) ? g_steal_pointer(&within) : hold(program, link);
}

/* Each line of `maps` is "START-END RIGHTS OFFSET DEVICE INODE PATH". */
static bool add_libraries(Program *program, pid_t pid, const char *root, char *maps, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (char *line; (line = strsep(&maps, "\n"));) {
		char *rest, *path = strchr(line, '/');
		uint64_t start = strtoull(line, &rest, 16), end = path ? strtoull(rest + 1, &rest, 16) : 0;
		if (!path || rest[strlen(" rw")] != 'x' || !g_hash_table_add(seen, path))
			continue;

		g_autofree char *link = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
		if (is_same_file(link, program->executable))
			continue;

		g_autofree char *library = find_mapped(program, root, link);
		if (!library)
			return fail_errno(error, "cannot open %s, which process %d maps; run as root", path, pid);

		/* Code that was made at run time is mapped from files too. */
		g_autoptr(Binary) binary = binary_open(library, NULL);
		if (binary)
			g_ptr_array_add(program->other_libraries, g_steal_pointer(&library));
	}
	return true;
}

static bool read_process(Program *program, pid_t pid, GError **error)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	g_autofree char *folder = g_strdup_printf("/proc/%d", pid);
	if (!g_file_test(folder, G_FILE_TEST_EXISTS))
		return fail(error, "there is no process %d; start the service, or correct [service] pid or pidfile",
			    pid);

	g_autofree char *exe = g_build_filename(folder, "exe", NULL), *maps = g_build_filename(folder, "maps", NULL);
	g_autofree char *root_link = g_build_filename(folder, "root", NULL), *root = hold(program, root_link);
	program->executable = root ? find_mapped(program, root, exe) : NULL;
	if (!program->executable)
		return fail_errno(error,
				  "cannot open the executable of process %d; run as root, and check that it still runs",
				  pid);

	g_autofree char *listing = NULL;
	g_ptr_array_add(program->modules, g_strdup(program->executable));
	return g_file_get_contents(maps, &listing, NULL, error) && add_libraries(program, pid, root, listing, error);
}

Program *program_from_process(pid_t pid, char *const *libraries, GError **error)
{
	g_autoptr(Program) program = program_new();
	if (!read_process(program, pid, error))
		return NULL;

	choose_modules(program, libraries);
	for (; libraries && *libraries; libraries++) {
		if (!has_named(program->modules, *libraries)) {
			fail(error, "process %d has not loaded the library %s; correct [program] library", pid,
			     *libraries);
			return NULL;
		}
	}
	return g_steal_pointer(&program);
}
