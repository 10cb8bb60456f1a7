/* All the files to analyse, headers included, and digests that change when they do. */
#include "arrays.h"
#include "unit.h"

typedef struct {
	char *digest;
	GPtrArray *includes; /* names, as written */
} File;

static void file_free(File *file)
{
	g_free(file->digest);
	g_ptr_array_unref(file->includes);
	g_free(file);
}

/* `files` maps a path to its File, so that a header is read once however many units include it. */
static const File *read_file(GHashTable *files, const char *path)
{
	static GRegex *regex;
	File *file = g_hash_table_lookup(files, path);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *text = NULL;
	gsize length = 0;

	if (file)
		return file;
	if (!g_file_get_contents(path, &text, &length, NULL))
		text = g_strdup("");
	file = g_new(File, 1);
	file->digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, length);
	file->includes = g_ptr_array_new_with_free_func(g_free);
	g_regex_match(regex_cached(&regex, "#[ \\t]*include[ \\t]*[\"<]([^\">\\n]+)"), text, 0, &match);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL))
		g_ptr_array_add(file->includes, g_match_info_fetch(match, 1));
	g_hash_table_insert(files, g_strdup(path), file);
	return file;
}

static void add_if_new(GPtrArray *paths, const char *name, const char *folder)
{
	g_autofree char *path = g_canonicalize_filename(name, folder);

	if (is_file(path) && !g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
		g_ptr_array_add(paths, g_steal_pointer(&path));
}

/* Takes every header that an #include could mean, whatever #if surrounds it: one too many costs only a rerun. */
static void digest_unit(Unit *unit, GHashTable *files)
{
	g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) folders = g_ptr_array_new();

	add_if_new(paths, unit->file, NULL);
	for (char **word = unit->flags; *word; word++) {
		const char *path = unit_flag_path(*word);

		if (path && is_file(path))
			add_if_new(paths, path, NULL);
		else if (path)
			g_ptr_array_add(folders, (char *)path);
		g_checksum_update(digest, (const guchar *)*word, strlen(*word) + 1);
	}
	for (unsigned i = 0; i < paths->len; i++) {
		const File *file = read_file(files, paths->pdata[i]);
		g_autofree char *beside = g_path_get_dirname(paths->pdata[i]);

		g_checksum_update(digest, paths->pdata[i], -1);
		g_checksum_update(digest, (const guchar *)file->digest, -1);
		for (unsigned j = 0; j < file->includes->len; j++)
			for (unsigned k = 0; k <= folders->len; k++)
				add_if_new(paths, file->includes->pdata[j], k ? folders->pdata[k - 1] : beside);
	}
	unit->digest = g_strdup(g_checksum_get_string(digest));
}

static void survey(Sources *sources)
{
	g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)file_free);
	g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
	GHashTableIter iterator;
	void *path;

	for (unsigned i = 0; i < sources->units->len; i++) {
		Unit *unit = sources->units->pdata[i];

		digest_unit(unit, files);
		g_checksum_update(digest, (const guchar *)unit->digest, -1);
	}
	sources->digest = g_strdup(g_checksum_get_string(digest));
	sources->root = g_strdup(((Unit *)sources->units->pdata[0])->directory);
	for (g_hash_table_iter_init(&iterator, files); g_hash_table_iter_next(&iterator, &path, NULL);) {
		if (g_regex_match_simple("^/usr/(local/)?(include|lib)/", path, G_REGEX_RAW, 0))
			continue;
		g_ptr_array_add(sources->files, g_strdup(path));
		while (!is_within(path, sources->root)) {
			g_autofree char *child = sources->root;

			sources->root = g_path_get_dirname(child);
		}
	}
	sort_strings(sources->files);
}

Sources *sources_new(const GPtrArray *commands, const char *source_folder, GError **error)
{
	g_autoptr(Sources) sources = g_new0(Sources, 1);
	const char *missing = NULL;

	sources->units = g_ptr_array_new_with_free_func((GDestroyNotify)unit_free);
	sources->files = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; i < commands->len; i++) {
		const CompileCommand *command = commands->pdata[i];
		Unit *unit = unit_new(command, source_folder);

		if (unit)
			g_ptr_array_add(sources->units, unit);
		else
			missing = command->file;
	}
	if (sources->units->len == 0) {
		if (missing)
			fail(error,
			     "cannot scan, as %s and the program's other sources are gone; set [program] source to "
			     "their folder",
			     missing);
		else
			fail(error, "cannot scan, as the program records no source file; build it with CC=ebfuzz-cc");
		return NULL;
	}
	if (missing)
		note("%u of %u source files, such as %s, are gone and will not be scanned; see [program] source",
		     commands->len - sources->units->len, commands->len, missing);
	survey(sources);
	return g_steal_pointer(&sources);
}

void sources_free(Sources *sources)
{
	g_ptr_array_unref(sources->units);
	g_ptr_array_unref(sources->files);
	g_free(sources->root);
	g_free(sources->digest);
	g_free(sources);
}
