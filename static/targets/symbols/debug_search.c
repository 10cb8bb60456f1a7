#include "debug_search.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define DELETED " (deleted)"

const char *path_as_mapped(const char *path)
{
	bool of_process = g_str_has_prefix(path, "/proc/") && g_ascii_isdigit(path[strlen("/proc/")]);
	g_autofree char *target = of_process ? g_file_read_link(path, NULL) : NULL;

	if (target && g_str_has_suffix(target, DELETED))
		target[strlen(target) - strlen(DELETED)] = '\0';
	return g_intern_string(target ?: path);
}

/* The innermost folder above the binary that has debug files of its own, or "" for the root. */
static char *find_root(const char *path)
{
	char *root = g_canonicalize_filename(path_as_mapped(path), NULL);

	for (char *slash; (slash = strrchr(root, '/'));) {
		*slash = '\0';

		g_autofree char *folder = g_strconcat(root, DEBUG_FOLDER, NULL);
		if (g_file_test(folder, G_FILE_TEST_IS_DIR))
			break;
	}
	return root;
}

/* The file that dwz shares among a package's binaries is linked by its absolute path, so it needs the root too. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr base, const char *file,
			   const char *link, GElf_Word checksum, char **found)
{
	if (link && g_str_has_prefix(link, DEBUG_FOLDER "/")) {
		g_autofree char *root = find_root(path);
		g_autofree char *shared = g_strconcat(root, link, NULL);

		if (g_file_test(shared, G_FILE_TEST_IS_REGULAR))
			return open(shared, O_RDONLY | O_CLOEXEC);
	}
	return dwfl_standard_find_debuginfo(module, data, path, base, file, link, checksum, found);
}

void debug_search_init(DebugSearch *search, const char *path)
{
	g_autofree char *root = find_root(path);

	search->folders = g_strconcat(":.debug:", root, DEBUG_FOLDER ":" DEBUG_FOLDER, NULL);
	search->callbacks = (Dwfl_Callbacks){ .find_debuginfo = find_debug_file,
					      .section_address = dwfl_offline_section_address,
					      .debuginfo_path = &search->folders };
}
