#include "cache.h"

#include "binary.h"
#include "bounded.h"
#include "storage.h"
#include "user.h"

#include <glib/gstdio.h>
#include <utime.h>

/* Graphs kept. Each rebuild of a program makes a new one, of some tens of megabytes for a large library. */
#define CACHE_ENTRIES_MAX 32

/* Bytes. A larger graph is built anew each time. */
#define CACHED_GRAPH_LIMIT (2ul << 30)

#define CACHE_NAME "graphs"

static void hash_text(GChecksum *hash, const char *text)
{
	g_checksum_update(hash, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* A file is known by its build id, and by its time where it has none. Its size tells whether it was stripped. */
static void hash_file(GChecksum *hash, const char *path)
{
	g_autoptr(Binary) binary = binary_open(path, NULL);
	struct stat status = { 0 };

	stat(path, &status);
	hash_text(hash, path);
	g_checksum_update(hash, (const guchar *)&status.st_size, sizeof(status.st_size));
	if (binary && *binary->build_id)
		hash_text(hash, binary->build_id);
	else
		g_checksum_update(hash, (const guchar *)&status.st_mtim, sizeof(status.st_mtim));
}

char *graph_cache_key(const Program *program, const char *variant)
{
	g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA1);

	hash_file(hash, "/proc/self/exe");
	hash_text(hash, variant);
	for (unsigned i = 0; i < program->modules->len; i++)
		hash_file(hash, program->modules->pdata[i]);
	for (unsigned i = 0; i < program->other_libraries->len; i++)
		hash_file(hash, program->other_libraries->pdata[i]);
	return g_strdup(g_checksum_get_string(hash));
}

Graph *graph_cache_read(const char *key)
{
	g_autofree char *folder = user_cache_folder(CACHE_NAME);
	g_autofree char *path = folder ? g_build_filename(folder, key, NULL) : NULL;
	g_autoptr(GBytes) storage = path ? bounded_read(path, CACHED_GRAPH_LIMIT, NULL) : NULL;

	if (!storage)
		return NULL;
	g_utime(path, NULL);
	return storage_unpack(storage);
}

static void evict_least_recently_used(const char *folder)
{
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	g_autofree char *oldest = NULL;
	time_t oldest_time = 0;
	unsigned count = 0;

	for (const char *name; listing && (name = g_dir_read_name(listing)); count++) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		GStatBuf status;
		if (g_stat(path, &status) == 0 && (!oldest || status.st_mtime < oldest_time)) {
			g_free(oldest);
			oldest = g_steal_pointer(&path);
			oldest_time = status.st_mtime;
		}
	}
	if (oldest && count >= CACHE_ENTRIES_MAX)
		g_unlink(oldest);
}

void graph_cache_write(const char *key, const Graph *graph)
{
	g_autofree char *folder = user_cache_folder(CACHE_NAME);
	if (!folder)
		return;

	g_autofree char *path = g_build_filename(folder, key, NULL);
	size_t size;
	const char *contents = g_bytes_get_data(graph->storage, &size);

	evict_least_recently_used(folder);
	g_file_set_contents_full(path, contents, (gssize)size,
				 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL);
}
