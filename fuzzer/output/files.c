#include "files.h"

#include "fuzzer/exec/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Microseconds between tries for a lock. */
#define LOCK_RETRY 5000

static bool fail_to_write(const char *path, GError **error)
{
	return fail(error, "cannot write %s: %s; make room or fix its rights, or name another output folder", path,
		    g_strerror(errno));
}

bool file_make_folder(const char *folder, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return g_mkdir_with_parents(path, 0755) == 0 || fail_to_write(path, error);
}

static bool put(const char *path, const char *mode, Input content)
{
	FILE *file = fopen(path, mode);

	if (!file)
		return false;

	bool written = fwrite(content.bytes, 1, content.length, file) == content.length;
	return fclose(file) == 0 && written;
}

bool file_write(const char *folder, const char *name, Input content, const char *scratch, GError **error)
{
	g_autofree char *partial = g_build_filename(folder, scratch, NULL);
	g_autofree char *path = g_build_filename(folder, name, NULL);

	if (put(partial, "we", content) && rename(partial, path) == 0)
		return true;
	fail_to_write(path, error);
	unlink(partial);
	return false;
}

bool file_write_json(const char *folder, const char *name, const json_t *value, const char *scratch, GError **error)
{
	g_autofree char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	g_autofree char *line = g_strconcat(text, "\n", NULL);

	return file_write(folder, name, input_of_text(line), scratch, error);
}

bool file_append(const char *folder, const char *name, const char *text, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	struct stat before;

	if (stat(path, &before) != 0)
		before.st_size = 0;
	if (put(path, "ae", input_of_text(text)))
		return true;
	fail_to_write(path, error);
	G_GNUC_UNUSED int ignored = truncate(path, before.st_size);
	return false;
}

bool file_exists(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

void file_remove(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	unlink(path);
}

static gint compare_names(gconstpointer a, gconstpointer b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *file_names(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (const char *entry; listing && (entry = g_dir_read_name(listing));)
		if (entry[0] != '.')
			g_ptr_array_add(names, g_strdup(entry));
	g_ptr_array_sort(names, compare_names);
	return names;
}

Lock file_lock(const char *folder, const char *name, double patience)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	double deadline = clock_now() + patience;
	/* NFS shares a lock between machines only on a file that is open for writing. */
	int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);

	if (lock < 0)
		lock = open(errno == EISDIR ? path : folder, O_RDONLY | O_CLOEXEC);
	while (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
		if (clock_now() >= deadline) {
			close(lock);
			return -1;
		}
		g_usleep(LOCK_RETRY);
	}
	return lock;
}

void file_unlock(Lock lock)
{
	if (lock >= 0)
		close(lock);
}
