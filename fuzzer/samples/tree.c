/* The files of a source tree that may be samples, or may hold some. */
#include "arrays.h"
#include "fuzzer/exec/input_files.h"
#include "fuzzer/output/outcome.h"
#include "samples.h"

#include <sys/stat.h>

/* What a build leaves behind, and keys, which must not be copied into an output folder that people share. */
static const char *const unwanted_suffixes[] = { ".o",	 ".lo", ".a",	".la",	 ".lai",  ".so",  ".d",	  ".Po",
						 ".Plo", ".bc", ".gch", ".gcno", ".gcda", ".pyc", ".key", NULL };

typedef struct {
	char *path;
	size_t size;
} Container;

typedef struct {
	SampleSearch *search;
	size_t top_length;
	struct stat output; /* zeros if there is none yet */
	GQueue folders;
	GArray *containers;
} Walk;

static bool is_output_folder(const Walk *walk, const char *path, const struct stat *folder)
{
	g_autofree char *result = g_build_filename(path, RESULT_FILE, NULL);
	g_autofree char *reproducers = g_build_filename(path, REPRODUCERS, NULL);

	return (folder->st_dev == walk->output.st_dev && folder->st_ino == walk->output.st_ino) ||
	       (g_file_test(result, G_FILE_TEST_EXISTS) && g_file_test(reproducers, G_FILE_TEST_IS_DIR));
}

static void visit(Walk *walk, const char *path)
{
	struct stat file;

	if (lstat(path, &file) != 0)
		return;
	if (S_ISDIR(file.st_mode) && !is_output_folder(walk, path, &file))
		g_queue_push_tail(&walk->folders, g_strdup(path));
	if (!S_ISREG(file.st_mode) || g_strv_contains(unwanted_suffixes, name_suffix(path)))
		return;
	if (g_str_has_suffix(path, ".dict"))
		g_ptr_array_add(walk->search->dictionaries, g_strdup(path));
	else
		samples_add_file(walk->search, path, file.st_size);
	if (is_archive_name(path) || may_spell_out_inputs(path + walk->top_length))
		g_array_append_vals(walk->containers, &(Container){ g_strdup(path), file.st_size }, 1);
}

static void visit_folder(Walk *walk, const char *path)
{
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	g_autoptr(GPtrArray) children = g_ptr_array_new_with_free_func(g_free);

	for (const char *name; folder && (name = g_dir_read_name(folder)) && sample_search_goes_on(walk->search);)
		if (name[0] != '.')
			g_ptr_array_add(children, g_build_filename(path, name, NULL));
	sort_strings(children);
	for (unsigned i = 0; i < children->len && sample_search_goes_on(walk->search); i++)
		visit(walk, children->pdata[i]);
}

static gint compare_sizes(gconstpointer a, gconstpointer b)
{
	size_t first = ((const Container *)a)->size, second = ((const Container *)b)->size;

	return (first > second) - (first < second);
}

static void open_container(SampleSearch *search, const char *path)
{
	if (is_archive_name(path)) {
		samples_from_archive(search, path);
		return;
	}

	g_autoptr(GBytes) text = seed_read(path, NULL);
	if (text)
		samples_from_text(search, path, input_of(text));
}

/* Breadth first, and the smallest containers first, so that a search that is cut short has lost the least. */
void samples_from_tree(SampleSearch *search, const char *top, const char *output)
{
	g_autoptr(GArray) containers = g_array_new(FALSE, FALSE, sizeof(Container));
	Walk walk = { .search = search, .top_length = strlen(top), .containers = containers };
	struct stat folder;

	if (stat(output, &folder) == 0)
		walk.output = folder;
	if (stat(top, &folder) == 0 && !is_output_folder(&walk, top, &folder))
		g_queue_push_tail(&walk.folders, g_strdup(top));
	while (!g_queue_is_empty(&walk.folders)) {
		g_autofree char *path = g_queue_pop_head(&walk.folders);

		if (sample_search_goes_on(search))
			visit_folder(&walk, path);
	}
	g_array_sort(containers, compare_sizes);
	ARRAY_FOR_EACH(Container, container, containers) {
		if (sample_search_goes_on(search))
			open_container(search, container->path);
		g_free(container->path);
	}
}
