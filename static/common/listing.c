#include "listing.h"

#include "text.h"

/* Bytes. The largest amalgamated sources are about half of this. */
#define MAX_SOURCE_SIZE (20 << 20)

struct Listing {
	char *folder;
	GHashTable *files; /* by name, a GPtrArray of its lines; empty if it cannot be read */
};

Listing *listing_new(const char *folder)
{
	Listing *listing = g_new(Listing, 1);

	listing->folder = g_strdup(folder);
	listing->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
	return listing;
}

void listing_free(Listing *listing)
{
	g_hash_table_unref(listing->files);
	g_free(listing->folder);
	g_free(listing);
}

/* The file where it was built, or else the longest end of its path that is in the folder. */
static char *locate(const char *file, const char *folder)
{
	if (g_path_is_absolute(file) && g_file_test(file, G_FILE_TEST_IS_REGULAR))
		return g_strdup(file);
	for (const char *rest = file; folder && rest; rest = strchr(rest + 1, '/')) {
		g_autofree char *path = g_build_filename(folder, rest, NULL);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&path);
	}
	return NULL;
}

static GPtrArray *read_lines(const char *file, const char *folder)
{
	g_autofree char *path = *file ? locate(file, folder) : NULL;
	g_autofree char *text = path ? text_read(path, MAX_SOURCE_SIZE, NULL) : NULL;
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	for (char *rest = text; rest && *rest;)
		g_ptr_array_add(lines, g_strdup(strsep(&rest, "\n")));
	return lines;
}

const char *listing_line(Listing *listing, const char *file, unsigned line)
{
	if (!file || !line)
		return NULL;

	GPtrArray *lines = g_hash_table_lookup(listing->files, file);
	if (!lines) {
		lines = read_lines(file, listing->folder);
		g_hash_table_insert(listing->files, g_strdup(file), lines);
	}
	return line <= lines->len ? lines->pdata[line - 1] : NULL;
}

static const char *below(const char *path, const char *folder)
{
	g_autofree char *base = g_canonicalize_filename(folder, NULL);
	size_t length = strlen(base);

	return g_str_has_prefix(path, base) && path[length] == '/' && path[length + 1] ? path + length + 1 : path;
}

const char *path_shorten(const char *path, const char *folder)
{
	const char *from_here = below(path, "."), *from_folder = folder ? below(path, folder) : path;

	return MAX(from_here, from_folder);
}
