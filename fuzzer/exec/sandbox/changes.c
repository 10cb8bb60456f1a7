#include "changes.h"

#include "channel.h"
#include "light.h"
#include "mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_LISTED_DEPTH 32

static void change_clear(gpointer change)
{
	g_free(((FileChange *)change)->path);
}

GArray *changes_new(void)
{
	GArray *changes = g_array_new(FALSE, FALSE, sizeof(FileChange));

	g_array_set_clear_func(changes, change_clear);
	return changes;
}

/* An overlay keeps the time and mode of a file that it only copies, and marks a removed one with a device. */
static bool differs(const struct stat *inside, const struct stat *outside)
{
	if (S_ISDIR(inside->st_mode) && S_ISDIR(outside->st_mode))
		return false;
	return inside->st_mode != outside->st_mode || inside->st_size != outside->st_size ||
	       inside->st_mtim.tv_sec != outside->st_mtim.tv_sec || inside->st_mtim.tv_nsec != outside->st_mtim.tv_nsec;
}

static void list_folder(GArray *changes, const char *stored, const char *shown, bool is_own, unsigned depth)
{
	g_autoptr(GDir) folder = g_dir_open(stored, 0, NULL);

	for (const char *name; folder && changes->len < MAX_LISTED_CHANGES && (name = g_dir_read_name(folder));) {
		g_autofree char *stored_path = g_build_filename(stored, name, NULL);
		g_autofree char *path = g_build_filename(shown, name, NULL);
		struct stat inside, outside;

		if (lstat(stored_path, &inside) != 0 || (is_own && !depth && g_str_equal(name, PRIVATE_FOLDER)) ||
		    (S_ISLNK(inside.st_mode) && inside.st_mtime == MIRRORED_TIME))
			continue;

		bool is_new = is_own || g_str_has_prefix(path, CHANNEL_FOLDER "/") || lstat(path, &outside) != 0;
		if (is_new ? !S_ISCHR(inside.st_mode) : differs(&inside, &outside))
			g_array_append_vals(changes, &(FileChange){ g_strdup(path), is_new }, 1);
		if (S_ISDIR(inside.st_mode) && depth < MAX_LISTED_DEPTH)
			list_folder(changes, stored_path, path, is_own, depth + 1);
	}
}

void changes_list(GArray *changes, const char *stored, const char *shown, bool is_own)
{
	list_folder(changes, stored, shown, is_own, 0);
}

/* The program decides what the path holds, so no link in it is followed. */
static int open_parent(int root, const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);
	struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, root, parent, &how, sizeof(how));
}

static bool copy_from_outside(const char *path, int folder, const char *name, User owner)
{
	struct stat status;

	if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return false;

	int original = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	int copy = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	/* A file that the program could not read must not become its own. */
	bool copied = (status.st_mode & S_IROTH || status.st_uid == owner.uid) &&
		      sendfile(copy, original, NULL, status.st_size) == status.st_size &&
		      fchown(copy, owner.uid, owner.gid) == 0 && fchmod(copy, status.st_mode) == 0 &&
		      futimens(copy, (struct timespec[]){ status.st_atim, status.st_mtim }) == 0;

	close(original);
	close(copy);
	return copied;
}

bool change_undo(const FileChange *change, int root, User owner)
{
	const char *name = strrchr(change->path, '/') + 1;
	int folder = open_parent(root, change->path);
	bool is_gone = unlinkat(folder, name, 0) == 0 || errno == ENOENT || unlinkat(folder, name, AT_REMOVEDIR) == 0;
	bool is_undone = is_gone && (change->is_new || copy_from_outside(change->path, folder, name, owner));

	close(folder);
	return is_undone;
}
