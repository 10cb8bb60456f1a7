#include "folder.h"

#include "fuzzer/engine/seeds.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#define REPRODUCERS "reproducers"
#define PARTIAL_FILE JOB_FOLDER "/.partial"

static const char *const shelf_folders[] = { JOB_FOLDER "/queue", JOB_FOLDER "/crashes", JOB_FOLDER "/hangs" };

struct Folder {
	char *path;
	int lock;
	unsigned next_ids[SHELF_COUNT];
	GHashTable *names[SHELF_COUNT]; /* by a hash of the content */
	GPtrArray *earlier_inputs;
};

static bool fail_to_write(const char *path, GError **error)
{
	return fail(error, "cannot write %s: %s; make room or fix its rights, or name another [campaign] output", path,
		    g_strerror(errno));
}

static bool make_folder(const Folder *folder, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(folder->path, name, NULL);

	return g_mkdir_with_parents(path, 0755) == 0 || fail_to_write(path, error);
}

static bool take_lock(Folder *folder, GError **error)
{
	g_autofree char *path = g_build_filename(folder->path, JOB_FOLDER, NULL);

	folder->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return fail(error, "another campaign is using %s; wait for it, or name another [campaign] output",
			    folder->path);
	return true;
}

static bool check_format(const Folder *folder, GError **error)
{
	g_autofree char *path = g_build_filename(folder->path, "result.json", NULL);
	json_t *earlier = json_load_file(path, 0, NULL);
	json_int_t format = json_integer_value(json_object_get(earlier, "format"));

	json_decref(earlier);
	if (format > RESULT_FORMAT)
		return fail(error,
			    "%s has format %lld, from a later ebfuzz; upgrade, or name another [campaign] output", path,
			    format);
	return true;
}

static gpointer key_of(Input input)
{
	return GSIZE_TO_POINTER(XXH3_64bits(input.bytes, input.length));
}

static bool read_shelf(Folder *folder, Shelf shelf, GError **error)
{
	g_autofree char *path = g_build_filename(folder->path, shelf_folders[shelf], NULL);
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);

	if (!seeds_list(files, path, error))
		return false;
	for (unsigned i = 0; i < files->len; i++) {
		g_autofree char *name = g_path_get_basename(files->pdata[i]);
		g_autoptr(GBytes) input = seed_read(files->pdata[i], NULL);

		if (!input || !g_str_has_prefix(name, "id:"))
			continue;
		folder->next_ids[shelf] =
			MAX(folder->next_ids[shelf], g_ascii_strtoull(name + strlen("id:"), NULL, 10) + 1);
		g_hash_table_insert(folder->names[shelf], key_of(input_of(input)),
				    g_build_filename(shelf_folders[shelf], name, NULL));
		if (shelf != SHELF_HANGS)
			g_ptr_array_add(folder->earlier_inputs, g_strdup(files->pdata[i]));
	}
	return true;
}

static bool read_earlier_campaign(Folder *folder, GError **error)
{
	g_autofree char *path = g_build_filename(folder->path, REPRODUCERS, NULL);

	if (!seeds_list(folder->earlier_inputs, path, error))
		return false;
	for (unsigned i = folder->earlier_inputs->len; i-- > 0;)
		if (g_str_has_suffix(folder->earlier_inputs->pdata[i], ".txt"))
			g_ptr_array_remove_index(folder->earlier_inputs, i);
	return read_shelf(folder, SHELF_CRASHES, error) && read_shelf(folder, SHELF_QUEUE, error) &&
	       read_shelf(folder, SHELF_HANGS, error);
}

Folder *folder_open(const char *path, GError **error)
{
	Folder *folder = g_new0(Folder, 1);
	bool opened = true;

	folder->path = g_strdup(path);
	folder->lock = -1;
	folder->earlier_inputs = g_ptr_array_new_with_free_func(g_free);
	for (Shelf shelf = 0; shelf < SHELF_COUNT; shelf++) {
		folder->names[shelf] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		opened = opened && make_folder(folder, shelf_folders[shelf], error);
	}
	if (opened && make_folder(folder, REPRODUCERS, error) && take_lock(folder, error) &&
	    check_format(folder, error) && read_earlier_campaign(folder, error))
		return folder;
	folder_free(folder);
	return NULL;
}

void folder_free(Folder *folder)
{
	if (folder->lock >= 0)
		close(folder->lock);
	for (Shelf shelf = 0; shelf < SHELF_COUNT; shelf++)
		g_hash_table_unref(folder->names[shelf]);
	g_ptr_array_unref(folder->earlier_inputs);
	g_free(folder->path);
	g_free(folder);
}

const char *folder_path(const Folder *folder)
{
	return folder->path;
}

const GPtrArray *folder_earlier_inputs(const Folder *folder)
{
	return folder->earlier_inputs;
}

static bool write_file(const char *path, const char *mode, Input content)
{
	FILE *file = fopen(path, mode);

	if (!file)
		return false;

	bool written = fwrite(content.bytes, 1, content.length, file) == content.length;
	return fclose(file) == 0 && written;
}

bool folder_write(Folder *folder, const char *name, Input content, GError **error)
{
	g_autofree char *partial = g_build_filename(folder->path, PARTIAL_FILE, NULL);
	g_autofree char *path = g_build_filename(folder->path, name, NULL);

	if (write_file(partial, "we", content) && rename(partial, path) == 0)
		return true;
	fail_to_write(path, error);
	unlink(partial);
	return false;
}

bool folder_append(Folder *folder, const char *name, const char *text, GError **error)
{
	g_autofree char *path = g_build_filename(folder->path, name, NULL);

	return write_file(path, "ae", input_of_text(text)) || fail_to_write(path, error);
}

const char *folder_job(G_GNUC_UNUSED const Folder *folder)
{
	return JOB_FOLDER;
}

bool folder_job_write(Folder *folder, const char *name, Input content, GError **error)
{
	g_autofree char *path = g_build_filename(folder_job(folder), name, NULL);

	return folder_write(folder, path, content, error);
}

bool folder_job_append(Folder *folder, const char *name, const char *text, GError **error)
{
	g_autofree char *path = g_build_filename(folder_job(folder), name, NULL);

	return folder_append(folder, path, text, error);
}

const char *folder_shelve(Folder *folder, Shelf shelf, Input input, const char *details, GError **error)
{
	char *name = g_hash_table_lookup(folder->names[shelf], key_of(input));

	if (name)
		return name;
	name = g_strdup_printf("%s/id:%06u,%s", shelf_folders[shelf], folder->next_ids[shelf], details);
	if (!folder_write(folder, name, input, error)) {
		g_free(name);
		return NULL;
	}
	folder->next_ids[shelf]++;
	g_hash_table_insert(folder->names[shelf], key_of(input), name);
	return name;
}

unsigned folder_count(const Folder *folder, Shelf shelf)
{
	return g_hash_table_size(folder->names[shelf]);
}

char *folder_reproducer_path(const Folder *folder, const char *id)
{
	return g_build_filename(folder->path, REPRODUCERS, id, NULL);
}

char *folder_write_reproducer(Folder *folder, const char *id, Input input, const char *account, GError **error)
{
	g_autofree char *name = g_build_filename(REPRODUCERS, id, NULL);
	g_autofree char *account_name = g_strconcat(name, ".txt", NULL);

	if (!folder_write(folder, name, input, error) ||
	    !folder_write(folder, account_name, input_of_text(account), error))
		return NULL;
	return g_steal_pointer(&name);
}

static bool write_json(Folder *folder, const char *name, json_t *value, GError **error)
{
	g_autofree char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	g_autofree char *line = g_strconcat(text, "\n", NULL);

	json_decref(value);
	return folder_write(folder, name, input_of_text(line), error);
}

bool folder_write_result(Folder *folder, const Result *result, bool with_sarif, GError **error)
{
	return write_json(folder, "result.json", result_to_json(result), error) &&
	       (!with_sarif ||
		write_json(folder, "findings.sarif", sarif_from_results(result->targets, result->target_count), error));
}
