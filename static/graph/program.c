/* From a command to the files that it consists of. */
#include "program.h"

#include "arrays.h"
#include "binary.h"
#include "libraries.h"
#include "libtool.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY_PATH "LD_LIBRARY_PATH"

typedef struct {
	Program *program;
	char *cwd;
	char **environment; /* what decides where programs and libraries are found */
} Search;

static void search_clear(Search *search)
{
	program_free(search->program);
	g_free(search->cwd);
	g_strfreev(search->environment);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static char **search_environment(char *const *settings)
{
	static const char *const names[] = { "PATH", LIBRARY_PATH };
	char **environment = g_new0(char *, 1);

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const char *value = g_getenv(names[i]);
		size_t length = strlen(names[i]);
		for (char *const *setting = settings; setting && *setting; setting++)
			if (strncmp(*setting, names[i], length) == 0 && (*setting)[length] == '=')
				value = *setting + length + 1;
		if (value)
			environment = g_environ_setenv(environment, names[i], value, true);
	}
	return environment;
}

static char **folders_in(const Search *search, const char *variable)
{
	return g_strsplit(g_environ_getenv(search->environment, variable) ?: "", ":", -1);
}

/* Absolute, with links resolved. NULL with errno if there is no such file. */
static char *resolve(const Search *search, const char *path)
{
	g_autofree char *joined = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(search->cwd, path, NULL);

	return realpath(joined, NULL);
}

static char *find_in_path(const Search *search, const char *name)
{
	g_auto(GStrv) folders = folders_in(search, "PATH");

	for (char **folder = folders; *folder; folder++) {
		g_autofree char *candidate = g_build_filename(*folder, name, NULL);
		g_autofree char *path = resolve(search, candidate);
		if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0)
			return g_steal_pointer(&path);
	}
	return NULL;
}

static char *find_command(const Search *search, const char *name, GError **error)
{
	g_autofree char *path = strchr(name, '/') ? resolve(search, name) : find_in_path(search, name);

	if (!path && strchr(name, '/'))
		fail_errno(error, "cannot find the program %s from %s; build it, or correct [program] command", name,
			   search->cwd);
	else if (!path)
		fail(error, "there is no program '%s' in PATH; for one in %s, write ./%s", name, search->cwd, name);
	else if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || access(path, X_OK) != 0)
		fail(error, "%s is not an executable file; correct [program] command, or chmod +x it", path);
	else
		return g_steal_pointer(&path);
	return NULL;
}

static bool is_script(const char *path)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);

	return file && g_mapped_file_get_length(file) > 2 && memcmp(g_mapped_file_get_contents(file), "#!", 2) == 0;
}

static bool unwrap_script(Search *search, GError **error)
{
	g_autofree char *script = g_steal_pointer(&search->program->executable), *folders = NULL;
	g_autofree char *wrapped = libtool_unwrap(script, &folders);

	if (!wrapped)
		return fail(error, "%s is a script; put the program that it starts in [program] command", script);
	search->program->executable = resolve(search, wrapped);
	if (!search->program->executable)
		return fail_errno(error, "build again, since the libtool wrapper %s cannot start %s", script, wrapped);
	if (!*folders)
		return true;

	const char *others = g_environ_getenv(search->environment, LIBRARY_PATH);
	g_autofree char *value = g_strjoin(":", folders, others && *others ? others : NULL, NULL);
	g_ptr_array_add(search->program->environment, g_strconcat(LIBRARY_PATH "=", value, NULL));
	search->environment = g_environ_setenv(search->environment, LIBRARY_PATH, value, true);
	return true;
}

static void add_once(GPtrArray *paths, const char *path)
{
	if (!g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
		g_ptr_array_add(paths, g_strdup(path));
}

static bool add_with_libraries(Search *search, const char *path, GError **error)
{
	g_autoptr(GPtrArray) needed = g_ptr_array_new_with_free_func(g_free);

	if (!libraries_needed(path, search->cwd, search->environment, needed, error))
		return false;
	add_once(search->program->modules, path);
	for (unsigned i = 0; i < needed->len; i++) {
		g_autofree char *library = resolve(search, needed->pdata[i]);
		g_autoptr(Binary) binary = library ? binary_open(library, NULL) : NULL;
		if (binary)
			add_once(binary_is_instrumented(binary) ? search->program->modules
								: search->program->other_libraries,
				 library);
	}
	return true;
}

static bool add_named_plugin(Search *search, const char *name, GError **error)
{
	g_autofree char *path = resolve(search, name);
	if (!path)
		return fail_errno(error, "cannot find the library %s", name);

	g_autoptr(Binary) binary = binary_open(path, error);
	if (!binary)
		return false;
	if (!binary_is_instrumented(binary))
		return fail(error, "%s was not built with ebfuzz-cc; rebuild it with CC=ebfuzz-cc", path);
	return add_with_libraries(search, path, error);
}

/* A sanitizer brings dlopen into the symbol table of every program, so the names in the bitcode are asked instead. */
static bool loads_plugins(const Program *program)
{
	for (unsigned i = 0; i < program->modules->len; i++) {
		g_autoptr(Binary) binary = binary_open(program->modules->pdata[i], NULL);
		if (!binary)
			continue;

		ByteRange names = binary_section(binary, binary_is_instrumented(binary) ? UNITS_SECTION : ".dynstr");
		if (names.data && (memmem(names.data, names.size, "dlopen", strlen("dlopen")) ||
				   memmem(names.data, names.size, "g_module_open", strlen("g_module_open"))))
			return true;
	}
	return false;
}

static void add_nearby_plugins(Search *search, char *const *arguments)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *folder = g_path_get_dirname(search->program->executable);
	g_auto(GStrv) library_folders = folders_in(search, LIBRARY_PATH);

	if (g_str_has_suffix(folder, "/.libs"))
		*strrchr(folder, '/') = '\0';
	libraries_near(folder, found);
	for (char **library_folder = library_folders; *library_folder; library_folder++) {
		g_autofree char *path = resolve(search, *library_folder);
		if (path)
			libraries_near(path, found);
	}
	for (; *arguments; arguments++)
		if (g_str_has_suffix(*arguments, ".so"))
			g_ptr_array_add(found, g_strdup(*arguments));
	sort_strings(found);
	/* These are guesses: one that cannot be loaded is none of the program's. */
	for (unsigned i = 0; i < found->len; i++)
		add_named_plugin(search, found->pdata[i], NULL);
}

static bool find_modules(Search *search, char *const *argv, char *const *libraries, GError **error)
{
	Program *program = search->program;
	g_autoptr(Binary) binary = binary_open(program->executable, error);
	if (!binary)
		return false;
	if (!binary_is_dynamic(binary))
		return fail(error, "%s is linked statically or is a library; name an executable linked without -static",
			    binary->path);
	if (!add_with_libraries(search, program->executable, error))
		return false;
	for (; libraries && *libraries; libraries++)
		if (!add_named_plugin(search, *libraries, error))
			return false;
	if (loads_plugins(program))
		add_nearby_plugins(search, argv + 1);
	if (program->modules->len == 1 && !binary_is_instrumented(binary))
		return fail(error, "%s was not built with ebfuzz-cc; rebuild it with CC=ebfuzz-cc CXX=ebfuzz-c++",
			    binary->path);
	return true;
}

/* Finds the executable. */
static bool search_start(Search *search, const char *command, const char *cwd, char *const *environment, GError **error)
{
	Program *program = program_new();

	*search = (Search){ program, g_canonicalize_filename(cwd ?: ".", NULL), search_environment(environment) };
	program->executable = find_command(search, command, error);
	return program->executable && (!is_script(program->executable) || unwrap_script(search, error));
}

Program *program_find(char *const *argv, const char *cwd, char *const *environment, char *const *libraries,
		      GError **error)
{
	g_auto(Search) search = { 0 };

	if (!search_start(&search, argv[0], cwd, environment, error) || !find_modules(&search, argv, libraries, error))
		return NULL;
	return g_steal_pointer(&search.program);
}

Program *program_with_libraries(const char *command, const char *cwd, char *const *environment, GError **error)
{
	g_auto(Search) search = { 0 };
	if (!search_start(&search, command, cwd, environment, error))
		return NULL;

	g_autoptr(Binary) binary = binary_open(search.program->executable, error);
	if (!binary || (binary_is_dynamic(binary) && !add_with_libraries(&search, binary->path, error)))
		return NULL;
	add_once(search.program->modules, binary->path);
	return g_steal_pointer(&search.program);
}

static void close_file(void *descriptor)
{
	close(*(int *)descriptor);
}

Program *program_new(void)
{
	Program *program = g_new0(Program, 1);

	program->environment = g_ptr_array_new_with_free_func(g_free);
	program->modules = g_ptr_array_new_with_free_func(g_free);
	program->other_libraries = g_ptr_array_new_with_free_func(g_free);
	program->held_files = g_array_new(false, false, sizeof(int));
	g_array_set_clear_func(program->held_files, close_file);
	return program;
}

void program_free(Program *program)
{
	if (!program)
		return;
	g_free(program->executable);
	g_ptr_array_unref(program->environment);
	g_ptr_array_unref(program->modules);
	g_ptr_array_unref(program->other_libraries);
	g_array_unref(program->held_files);
	g_free(program);
}
