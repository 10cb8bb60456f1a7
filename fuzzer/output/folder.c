#include "folder.h"

#include "fuzzer/exec/input_files.h"
#include "outcome.h"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

struct Folder {
	FolderOwner job;
	const char *path;
	char *job_path;
	char *scratch;	     /* relative to `path` */
	Lock lock, afl_lock; /* AFL++ locks the job's folder itself, which NFS does not show to other machines */
	unsigned next_ids[SHELF_COUNT];
	GHashTable *names[SHELF_COUNT]; /* by a hash of the content */
	GPtrArray *earlier_inputs;
};

bool is_shelved_mutant(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	return g_str_has_prefix(name, "id:") && strstr(name, ",src:") && !strstr(name, ",orig:");
}

const char *shelf_name(Shelf shelf)
{
	static const char *const names[] = { "queue", "crashes", "hangs" };

	return names[shelf];
}

static bool take_locks(Folder *folder, GError **error)
{
	if (!file_make_folder(folder->job_path, ".", error))
		return false;
	folder->lock = file_lock(folder->job_path, LOCK_FILE, JOB_LOCK_PATIENCE);
	if (folder->lock >= 0)
		folder->afl_lock = file_lock(folder->job_path, ".", JOB_LOCK_PATIENCE);
	return folder->afl_lock >= 0 ||
	       fail(error, "another campaign is using %s; wait for it, or name another [campaign] output",
		    folder->job_path);
}

static bool claim(Folder *folder, GError **error)
{
	g_autofree char *path = g_build_filename(folder->path, RESULT_FILE, NULL);
	g_autoptr(json_t) earlier = NULL;

	/* Before anything is changed, since a later release may lay the folder out in another way. */
	if (file_exists(folder->path, RESULT_FILE) && !(earlier = result_load(path, error)))
		return false;
	if (!file_make_folder(folder->path, REPRODUCERS, error) || !file_make_folder(folder->path, INBOX, error))
		return false;

	/* Held while the job takes its locks, or jobs that start together would take each other for old ones. */
	g_auto(Lock) lock = outcome_lock(folder->path);
	return take_locks(folder, error) &&
	       outcome_claim(folder->path, folder->job.plan_id, folder->job.name, folder->scratch, error);
}

static gpointer key_of(Input input)
{
	return GSIZE_TO_POINTER(XXH3_64bits(input.bytes, input.length));
}

static bool open_shelf(Folder *folder, Shelf shelf, GError **error)
{
	g_autoptr(GPtrArray) names = file_names(folder->job_path, shelf_name(shelf));

	for (unsigned i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		g_autofree char *path = g_build_filename(folder->job_path, shelf_name(shelf), name, NULL);
		g_autoptr(GBytes) input = seed_read(path, NULL);

		if (!input || !g_str_has_prefix(name, "id:"))
			continue;
		folder->next_ids[shelf] =
			MAX(folder->next_ids[shelf], g_ascii_strtoull(name + strlen("id:"), NULL, 10) + 1);
		g_hash_table_insert(folder->names[shelf], key_of(input_of(input)),
				    g_build_filename(folder->job.name, shelf_name(shelf), name, NULL));
		if (shelf != SHELF_HANGS)
			g_ptr_array_add(folder->earlier_inputs, g_steal_pointer(&path));
	}
	return file_make_folder(folder->job_path, shelf_name(shelf), error);
}

Folder *folder_open(FolderOwner job, GError **error)
{
	g_autoptr(Folder) folder = g_new0(Folder, 1);

	folder->job = job;
	folder->path = job.config->campaign.output;
	folder->job_path = g_build_filename(folder->path, job.name, NULL);
	folder->scratch = g_build_filename(job.name, ".partial", NULL);
	folder->lock = folder->afl_lock = -1;
	folder->earlier_inputs = g_ptr_array_new_with_free_func(g_free);
	for (Shelf shelf = 0; shelf < SHELF_COUNT; shelf++)
		folder->names[shelf] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (!claim(folder, error) || !open_shelf(folder, SHELF_CRASHES, error) ||
	    !open_shelf(folder, SHELF_QUEUE, error) || !open_shelf(folder, SHELF_HANGS, error))
		return NULL;
	return g_steal_pointer(&folder);
}

void folder_free(Folder *folder)
{
	file_unlock(folder->afl_lock);
	file_unlock(folder->lock);
	for (Shelf shelf = 0; shelf < SHELF_COUNT; shelf++)
		g_hash_table_unref(folder->names[shelf]);
	g_ptr_array_unref(folder->earlier_inputs);
	g_free(folder->job_path);
	g_free(folder->scratch);
	g_free(folder);
}

const char *folder_path(const Folder *folder)
{
	return folder->path;
}

const char *folder_job(const Folder *folder)
{
	return folder->job.name;
}

const GPtrArray *folder_earlier_inputs(const Folder *folder)
{
	return folder->earlier_inputs;
}

/* A folder of the same name may by now be another campaign's. */
static bool is_in_place(const Folder *folder, GError **error)
{
	struct stat locked, named;

	if (fstat(folder->afl_lock, &locked) == 0 && stat(folder->job_path, &named) == 0 &&
	    locked.st_dev == named.st_dev && locked.st_ino == named.st_ino)
		return true;
	return fail(error, "%s was removed or moved while ebfuzz was using it; start again", folder->job_path);
}

static bool write_file(const Folder *folder, const char *name, Input content, GError **error)
{
	return is_in_place(folder, error) && file_write(folder->path, name, content, folder->scratch, error);
}

/* A crash may have taken hours to find, so one that the folder cannot take goes to a temporary file. */
static bool write_crash(const Folder *folder, const char *name, Input input, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autofree char *spare = NULL;

	if (write_file(folder, name, input, &failure))
		return true;

	int file = g_file_open_tmp("ebfuzz-crash-XXXXXX", &spare, NULL);
	if (file < 0)
		return fail(error, "%s", failure->message);

	bool is_kept = write(file, input.bytes, input.length) == (ssize_t)input.length;
	if (close(file) == 0 && is_kept)
		return fail(error, "%s. The crashing input is in %s", failure->message, spare);
	unlink(spare);
	return fail(error, "%s", failure->message);
}

bool folder_job_write(Folder *folder, const char *name, Input content, GError **error)
{
	g_autofree char *path = g_build_filename(folder->job.name, name, NULL);

	return write_file(folder, path, content, error);
}

bool folder_job_append(Folder *folder, const char *name, const char *text, GError **error)
{
	return is_in_place(folder, error) && file_append(folder->job_path, name, text, error);
}

const char *folder_shelve(Folder *folder, Shelf shelf, Input input, const char *details, GError **error)
{
	char *name = g_hash_table_lookup(folder->names[shelf], key_of(input));

	if (name)
		return name;
	name = g_strdup_printf("%s/%s/id:%06u,%s", folder->job.name, shelf_name(shelf), folder->next_ids[shelf],
			       details);
	if (!(shelf == SHELF_CRASHES ? write_crash : write_file)(folder, name, input, error)) {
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
	/* Two jobs may trigger a target at once, and the two files must be those of one of them. */
	g_auto(Lock) lock = outcome_lock(folder->path);

	if (!write_file(folder, name, input, error) || !write_file(folder, account_name, input_of_text(account), error))
		return NULL;
	return g_steal_pointer(&name);
}

void folder_clear_nearest(Folder *folder)
{
	g_autofree char *path = g_build_filename(folder->job_path, NEAREST, NULL);
	g_autoptr(GPtrArray) names = file_names(folder->job_path, NEAREST);

	for (unsigned i = 0; i < names->len && is_in_place(folder, NULL); i++)
		file_remove(path, names->pdata[i]);
}

char *folder_write_nearest(Folder *folder, Input input, GError **error)
{
	g_autofree char *name =
		g_strdup_printf("%s/" NEAREST "/%016zx", folder->job.name, GPOINTER_TO_SIZE(key_of(input)));
	bool is_written = file_exists(folder->path, name) ||
			  (is_in_place(folder, error) && file_make_folder(folder->job_path, NEAREST, error) &&
			   write_file(folder, name, input, error));

	return is_written ? g_steal_pointer(&name) : NULL;
}

json_t *folder_join_results(Folder *folder, bool with_sarif, GError **error)
{
	g_auto(Lock) lock = outcome_lock(folder->path);
	g_autoptr(json_t) result = outcome_result(folder->path, error);
	g_autoptr(json_t) sarif = with_sarif ? outcome_sarif(folder->path) : NULL;
	const char *const folders[] = { folder->path, NULL };

	if (!result ||
	    !outcome_write(folders, result, sarif, folder->job.config->program.source, folder->scratch, error))
		return NULL;
	return g_steal_pointer(&result);
}

static bool write_json(Folder *folder, const char *name, json_t *taken, GError **error)
{
	g_autofree char *path = g_build_filename(folder->job.name, name, NULL);
	g_autoptr(json_t) value = taken;

	return is_in_place(folder, error) && file_write_json(folder->path, path, value, folder->scratch, error);
}

static json_t *job_result(FolderOwner job, const Result *result)
{
	json_t *value = result_to_json(result);

	json_object_set_new(value, "build", json_string(job.build_id));
	json_object_set_new(
		value, "shards",
		json_pack("[o]", json_sprintf("%u/%u", job.config->campaign.shard, job.config->campaign.shard_count)));
	return value;
}

bool folder_write_result(Folder *folder, const Result *result, bool with_sarif, GError **error)
{
	g_autoptr(json_t) joined = NULL;
	bool is_first = !file_exists(folder->job_path, SARIF_FILE);

	if (!write_json(folder, RESULT_FILE, job_result(folder->job, result), error))
		return false;
	/* A shard that is killed must still have its findings in a merge, which brings their verdicts up to date. */
	if ((with_sarif || is_first) &&
	    !write_json(folder, SARIF_FILE, sarif_from_results(result->targets, result->target_count), error))
		return false;
	/* The first may have to replace the verdicts of another build, which cannot wait for the leader. */
	return (!folder->job.leads && !is_first) || (joined = folder_join_results(folder, with_sarif, error));
}
