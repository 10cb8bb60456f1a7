#include "mounts.h"

#include "channel.h"

#include <dirent.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* An overlay names its lower folder by a descriptor, which outlasts mounts over the path and needs no escaping. */
#define FIRST_LOWER_FD 700

/* Bytes. Changing the owner of a file in an overlay copies it. */
#define LARGEST_ADOPTED_FILE (16 << 20)

/* Folders below the working folder that are made writable for another user, and mounts there that are shown. */
#define MAX_SUBFOLDERS 64
#define MAX_INNER_MOUNTS 16

typedef struct {
	char *path, *upper, *options;
	uint64_t mount; /* the id of the one that it lies over */
} Overlay;

struct Mounts {
	const Launch *launch;
	GArray *overlays;   /* outermost first */
	GPtrArray *copies;  /* of the modules, as the sandbox sees them; empty unless patched */
	GPtrArray *adopted; /* files that become the program's user's */
};

static void overlay_clear(gpointer data)
{
	Overlay *overlay = data;

	g_free(overlay->path);
	g_free(overlay->upper);
	g_free(overlay->options);
}

static bool is_within(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

static bool may_enter(const struct stat *folder, User user)
{
	return folder->st_mode & (folder->st_uid == user.uid   ? S_IXUSR
				  : folder->st_gid == user.gid ? S_IXGRP
							       : S_IXOTH);
}

static const Overlay *innermost_overlay(const Mounts *mounts, const char *path)
{
	for (unsigned i = mounts->overlays->len; i-- > 0;)
		if (is_within(path, g_array_index(mounts->overlays, Overlay, i).path))
			return &g_array_index(mounts->overlays, Overlay, i);
	return NULL;
}

static void add_overlay(Mounts *mounts, const char *folder, const char *path, uint64_t mount)
{
	unsigned number = mounts->overlays->len;
	g_autofree char *work = g_strdup_printf("%s/" PRIVATE_FOLDER "/work%u", folder, number);
	Overlay overlay = {
		.path = g_strdup(path),
		.upper = g_strdup_printf("%s/" PRIVATE_FOLDER "/upper%u", folder, number),
		.options = g_strdup_printf("lowerdir=/proc/self/fd/%u,upperdir=" CHANNEL_FOLDER "/" PRIVATE_FOLDER
					   "/upper%u,workdir=" CHANNEL_FOLDER "/" PRIVATE_FOLDER "/work%u,userxattr",
					   FIRST_LOWER_FD + number, number, number),
		.mount = mount,
	};

	mkdir(work, 0700);
	g_array_append_val(mounts->overlays, overlay);
}

/* A folder of an overlay has the owner and mode of its upper part. */
static bool shape_folder(const Overlay *overlay, const char *path, bool writable)
{
	g_autofree char *upper = g_strconcat(overlay->upper, path + strlen(overlay->path), NULL);

	return g_mkdir_with_parents(upper, 0755) == 0 && chmod(upper, writable ? 0777 : 0755) == 0;
}

static gint compare_paths(gconstpointer a, gconstpointer b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Adds a folder and those above it. The value says whether the program may write there. */
static void want_folder(GHashTable *wanted, const char *path, bool writable)
{
	char *folder = realpath(path, NULL);

	for (; folder && strlen(folder) > 1; writable = false) {
		char *parent = g_path_get_dirname(folder);

		writable |= GPOINTER_TO_INT(g_hash_table_lookup(wanted, folder));
		g_hash_table_replace(wanted, folder, GINT_TO_POINTER(writable));
		folder = parent;
	}
	g_free(folder);
}

static void want_parent(GHashTable *wanted, const char *file)
{
	g_autofree char *folder = g_path_get_dirname(file);

	want_folder(wanted, folder, false);
}

/* When root runs ebfuzz, a file that the command names may be an output of root's, which the program must replace. */
static void want_arguments(Mounts *mounts, GHashTable *wanted)
{
	const Launch *launch = mounts->launch;

	for (char **word = launch->argv + 1; *word; word++) {
		g_autofree char *path = g_canonicalize_filename(*word, launch->config->program.cwd);
		struct stat file;

		if (is_within(path, CHANNEL_FOLDER) || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
			continue;
		want_parent(wanted, path);
		if (file.st_uid != launch->user.uid && file.st_uid == user_invoking().uid && file.st_mode & S_IROTH &&
		    file.st_size <= LARGEST_ADOPTED_FILE)
			g_ptr_array_add(mounts->adopted, g_steal_pointer(&path));
	}
}

static bool is_open_to(const char *path, User user)
{
	struct stat folder;

	return lstat(path, &folder) == 0 && S_ISDIR(folder.st_mode) && may_enter(&folder, user);
}

/* When root runs ebfuzz, its folders are not the program's to write in. The nearest that it may enter become so. */
static void want_subfolders(GHashTable *wanted, const char *top, User user)
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(folders, g_strdup(top));
	for (unsigned i = 0; i < folders->len; i++) {
		DIR *folder = folders->len <= MAX_SUBFOLDERS ? opendir(folders->pdata[i]) : NULL;

		want_folder(wanted, folders->pdata[i], true);
		for (struct dirent *entry; folder && folders->len <= MAX_SUBFOLDERS && (entry = readdir(folder));) {
			if (entry->d_type != DT_DIR || entry->d_name[0] == '.')
				continue;

			g_autofree char *path = g_build_filename(folders->pdata[i], entry->d_name, NULL);
			if (is_open_to(path, user))
				g_ptr_array_add(folders, g_steal_pointer(&path));
		}
		if (folder)
			closedir(folder);
	}
}

/* An overlay shows nothing that is mounted below its folder. File systems with no blocks, such as proc, take none. */
static void want_inner_mounts(GHashTable *wanted, const char *top, User user)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	unsigned count = 0;
	struct statvfs volume;

	for (struct mntent *entry; table && count < MAX_INNER_MOUNTS && (entry = getmntent(table));) {
		if (is_within(entry->mnt_dir, top) && is_open_to(entry->mnt_dir, user) &&
		    statvfs(entry->mnt_dir, &volume) == 0 && volume.f_blocks) {
			want_folder(wanted, entry->mnt_dir, true);
			count++;
		}
	}
	if (table)
		endmntent(table);
}

static GHashTable *wanted_folders(Mounts *mounts)
{
	const Launch *launch = mounts->launch;
	GHashTable *wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	want_folder(wanted, "/tmp", true);
	want_folder(wanted, "/var/tmp", true);
	want_folder(wanted, "/dev/shm", true);
	want_folder(wanted, launch->config->program.cwd, true);

	g_autofree char *cwd = realpath(launch->config->program.cwd, NULL);
	/* The root folder gets no overlay. */
	if (cwd && cwd[1]) {
		want_inner_mounts(wanted, cwd, launch->user);
		if (launch->user.uid != user_invoking().uid)
			want_subfolders(wanted, cwd, launch->user);
	}
	for (unsigned i = 0; i < launch->program->modules->len; i++)
		want_parent(wanted, launch->program->modules->pdata[i]);
	want_arguments(mounts, wanted);
	return wanted;
}

/*
 * A folder starts an overlay if the program must write in it, or if it is the invoking user's and the program's user
 * could not pass through it, or if an earlier mount would hide it.
 */
static bool plan_folder(Mounts *mounts, const char *folder, const char *path, bool writable)
{
	const Overlay *outer = innermost_overlay(mounts, path);
	struct stat status;
	struct statx place;

	if (g_str_equal(path, CHANNEL_FOLDER) || stat(path, &status) != 0 ||
	    statx(AT_FDCWD, path, 0, STATX_MNT_ID, &place) != 0)
		return true;

	bool barred = !may_enter(&status, mounts->launch->user);
	if (barred && status.st_uid != user_invoking().uid)
		return true;
	if (outer ? outer->mount != place.stx_mnt_id : writable || barred || is_within(path, CHANNEL_FOLDER)) {
		if (outer && !shape_folder(outer, path, false))
			return false;
		add_overlay(mounts, folder, path, place.stx_mnt_id);
	}
	outer = innermost_overlay(mounts, path);
	return !outer || shape_folder(outer, path, writable);
}

Mounts *mounts_new(const Launch *launch, const char *folder, bool patched, GError **error)
{
	Mounts *mounts = g_new0(Mounts, 1);

	mounts->launch = launch;
	mounts->overlays = g_array_new(FALSE, FALSE, sizeof(Overlay));
	g_array_set_clear_func(mounts->overlays, overlay_clear);
	mounts->copies = g_ptr_array_new_with_free_func(g_free);
	mounts->adopted = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; patched && i < launch->program->modules->len; i++)
		g_ptr_array_add(mounts->copies, g_strdup_printf(CHANNEL_FOLDER "/" PRIVATE_FOLDER "/%u", i));

	g_autoptr(GHashTable) wanted = wanted_folders(mounts);
	unsigned count;
	g_autofree char **paths = (char **)g_hash_table_get_keys_as_array(wanted, &count);
	qsort(paths, count, sizeof(*paths), compare_paths);
	for (char **path = paths; *path; path++) {
		if (!plan_folder(mounts, folder, *path, g_hash_table_lookup(wanted, *path))) {
			fail_errno(error, "cannot prepare a throw-away layer for %s", *path);
			mounts_free(mounts);
			return NULL;
		}
	}
	return mounts;
}

void mounts_free(Mounts *mounts)
{
	g_array_unref(mounts->overlays);
	g_ptr_array_unref(mounts->copies);
	g_ptr_array_unref(mounts->adopted);
	g_free(mounts);
}

GArray *mounts_changes(const Mounts *mounts, const char *folder)
{
	GArray *changes = changes_new();

	changes_list(changes, folder, CHANNEL_FOLDER, true);
	for (unsigned i = 0; i < mounts->overlays->len; i++) {
		const Overlay *overlay = &g_array_index(mounts->overlays, Overlay, i);

		changes_list(changes, overlay->upper, overlay->path, false);
	}
	return changes;
}

const char *mounts_writable_folder(const Mounts *mounts, unsigned index)
{
	if (index < mounts->overlays->len)
		return g_array_index(mounts->overlays, Overlay, index).path;
	return index == mounts->overlays->len ? CHANNEL_FOLDER : NULL;
}

static const char *open_lower_folders(const Mounts *mounts)
{
	for (unsigned i = 0; i < mounts->overlays->len; i++) {
		const char *path = g_array_index(mounts->overlays, Overlay, i).path;

		if (dup3(open(path, O_PATH | O_CLOEXEC), FIRST_LOWER_FD + (int)i, O_CLOEXEC) < 0)
			return path;
	}
	return NULL;
}

static const char *mount_layers(const Mounts *mounts)
{
	for (unsigned i = 0; i < mounts->overlays->len; i++) {
		const Overlay *overlay = &g_array_index(mounts->overlays, Overlay, i);

		/* It is missing only if it lies in the folder that the sandbox's own has replaced. */
		mkdir(overlay->path, 0755);
		if (mount("ebfuzz", overlay->path, "overlay", MS_NOSUID | MS_NODEV | MS_NOATIME, overlay->options) != 0)
			return overlay->path;
	}
	for (unsigned i = 0; i < mounts->copies->len; i++) {
		const char *module = mounts->launch->program->modules->pdata[i];
		struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };

		if (mount(mounts->copies->pdata[i], module, NULL, MS_BIND, NULL) != 0 ||
		    mount_setattr(AT_FDCWD, module, 0, &read_only, sizeof(read_only)) != 0)
			return module;
	}
	return NULL;
}

const char *mounts_apply(const Mounts *mounts, int folder)
{
	struct mount_attr locked = { .attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID, .propagation = MS_PRIVATE };
	const char *failed;

	if (mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &locked, sizeof(locked)) != 0)
		return "/";
	if ((failed = open_lower_folders(mounts)))
		return failed;
	/* This also hides the sockets of the machine's services. */
	if (move_mount(folder, "", AT_FDCWD, CHANNEL_FOLDER, MOVE_MOUNT_F_EMPTY_PATH) != 0)
		return CHANNEL_FOLDER;
	if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC | MS_RDONLY, NULL) != 0)
		return "/proc";
	if ((failed = mount_layers(mounts)))
		return failed;
	/* Outside an overlay this fails, as the file is read-only there. */
	for (unsigned i = 0; i < mounts->adopted->len; i++)
		if (chown(mounts->adopted->pdata[i], mounts->launch->user.uid, mounts->launch->user.gid) != 0)
			continue;
	return NULL;
}
