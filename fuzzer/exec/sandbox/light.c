#include "light.h"

#include "channel.h"
#include "landlock.h"
#include "mounts.h"
#include "static/graph/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Of one folder. Each replay links them anew. */
#define MAX_LINKS 2000

/* Bytes of a file that the command names. It may be an output, so the program gets a copy. */
#define LARGEST_COPY (16 << 20)

/* Descriptors for walking a tree. */
#define WALK_DEPTH 16

Light *light_new(GError **error)
{
	char *folder = g_dir_make_tmp("ebfuzz-XXXXXX", error);

	return folder ? g_memdup2(&(Light){ .folder = folder }, sizeof(Light)) : NULL;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
			G_GNUC_UNUSED struct FTW *place)
{
	remove(path);
	return 0;
}

void light_free(Light *light)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();

	nftw(light->folder, remove_entry, WALK_DEPTH, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	g_free(light->folder);
	g_free(light->cwd);
	g_free(light->executable);
	g_strfreev(light->argv);
	g_strfreev(light->environment);
	g_free(light);
}

/* It fails only where the program's user is ebfuzz's own already. */
static void give_to(const char *path, User user)
{
	if (chown(path, user.uid, user.gid) != 0)
		return;
}

static bool make_folder(const char *path, User user)
{
	if (mkdir(path, 0700) != 0)
		return false;
	give_to(path, user);
	return true;
}

/* Whether an argument is this path, or one below it. */
static bool is_named(const Launch *launch, const char *path)
{
	for (char **word = launch->argv + 1; *word; word++) {
		g_autofree char *named = g_canonicalize_filename(strchr(*word, '=') ? strchr(*word, '=') + 1 : *word,
								 launch->config->program.cwd);

		if (g_str_has_prefix(named, path) && strchr("/", named[strlen(path)]))
			return true;
	}
	return false;
}

static bool copy_file(const char *from, const char *to, const struct stat *status, User user)
{
	g_autofree char *content = NULL;
	size_t length;
	/* A file that the program could not read must not become its own. */
	bool is_copied = S_ISREG(status->st_mode) && status->st_size <= LARGEST_COPY &&
			 (status->st_mode & S_IROTH || status->st_uid == user.uid) &&
			 g_file_get_contents(from, &content, &length, NULL) &&
			 g_file_set_contents_full(to, content, (gssize)length, G_FILE_SET_CONTENTS_NONE,
						  status->st_mode & 0777, NULL);

	if (is_copied)
		give_to(to, user);
	return is_copied;
}

static bool mirror(const Launch *launch, const char *real, const char *own)
{
	const struct timespec times[] = { { .tv_sec = MIRRORED_TIME }, { .tv_sec = MIRRORED_TIME } };
	g_autoptr(GDir) folder = g_dir_open(real, 0, NULL);
	unsigned links = 0;

	if (!make_folder(own, launch->user))
		return false;
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *from = g_build_filename(real, name, NULL), *to = g_build_filename(own, name, NULL);
		struct stat status;
		bool is_special = is_named(launch, from) && lstat(from, &status) == 0;

		if (is_special &&
		    (S_ISDIR(status.st_mode) ? mirror(launch, from, to) : copy_file(from, to, &status, launch->user)))
			continue;
		if ((is_special || links++ < MAX_LINKS) && symlink(from, to) == 0)
			utimensat(AT_FDCWD, to, times, AT_SYMLINK_NOFOLLOW);
	}
	return true;
}

static const char *soname_of(const Binary *binary)
{
	GElf_Shdr header;
	GElf_Dyn entry;
	Elf_Data *dynamic = elf_getdata(binary_find_section(binary, ".dynamic", &header), NULL);

	for (int i = 0; dynamic && gelf_getdyn(dynamic, i, &entry); i++)
		if (entry.d_tag == DT_SONAME)
			return elf_strptr(binary->elf, header.sh_link, entry.d_un.d_val);
	return NULL;
}

static void add_to_variable(Light *light, const char *name, const char *first, const char *last)
{
	const char *old = g_environ_getenv(light->environment, name);
	g_autofree char *value =
		old && *old ? g_strjoin(":", first ?: old, last ?: old, NULL) : g_strdup(first ?: last);

	light->environment = g_environ_setenv(light->environment, name, value, TRUE);
}

/* An executable's RPATH comes before LD_LIBRARY_PATH, but a library that is loaded is not looked for again by its
 * soname. */
static bool place_library(Light *light, const char *libraries, const char *module, unsigned index)
{
	g_autoptr(Binary) binary = binary_open(module, NULL);
	g_autofree char *name = g_path_get_basename(module), *link = g_build_filename(libraries, name, NULL);
	g_autofree char *copy = g_strdup_printf("%s/" PRIVATE_FOLDER "/%u", light->folder, index);

	if (binary && soname_of(binary))
		add_to_variable(light, "LD_PRELOAD", NULL, copy);
	return symlink(copy, link) == 0 || errno == EEXIST;
}

/* The copy of the executable cannot find a library by its own place. */
static bool place_copies(Light *light, const Launch *launch)
{
	const Program *program = launch->program;
	g_autofree char *libraries = g_build_filename(light->folder, PRIVATE_FOLDER, "libraries", NULL);

	for (unsigned i = 0; i < program->other_libraries->len; i++) {
		g_autofree char *folder = g_path_get_dirname(program->other_libraries->pdata[i]);

		if (!g_str_has_prefix(folder, "/usr/lib"))
			add_to_variable(light, "LD_LIBRARY_PATH", NULL, folder);
	}
	add_to_variable(light, "LD_LIBRARY_PATH", libraries, NULL);
	if (!make_folder(libraries, launch->user))
		return false;
	for (unsigned i = 1; i < program->modules->len; i++)
		if (!place_library(light, libraries, program->modules->pdata[i], i))
			return false;
	return true;
}

/* From where the other sandbox has its folder to where this one has. */
static void move_paths(const Light *light, char **words)
{
	static const char *const names[] = { "input", CHANNEL_REPORT_NAME, RUNTIME_NAME };

	for (; *words; words++) {
		GString *word = g_string_new(*words);

		for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
			g_autofree char *from = g_build_filename(CHANNEL_FOLDER, names[i], NULL);
			g_autofree char *to = g_build_filename(light->folder, names[i], NULL);

			g_string_replace(word, from, to, 0);
		}
		g_free(*words);
		*words = g_string_free(word, FALSE);
	}
}

bool light_lay_out(Light *light, const Launch *launch, char **environment, bool patched, GError **error)
{
	g_autofree char *temporary = g_build_filename(light->folder, "tmp", NULL);
	g_autofree char *own = g_build_filename(light->folder, PRIVATE_FOLDER, NULL);

	light->cwd = g_build_filename(light->folder, "work", NULL);
	light->executable = patched ? g_build_filename(own, "0", NULL) : g_strdup(launch->program->executable);
	light->argv = g_strdupv(launch->argv);
	move_paths(light, light->argv + 1);
	move_paths(light, environment);
	environment = g_environ_setenv(environment, "PWD", light->cwd, TRUE);
	environment = g_environ_setenv(environment, "TMPDIR", temporary, TRUE);
	light->environment = g_environ_setenv(environment, FOLDER_VARIABLE, light->folder, TRUE);
	if (chmod(own, 0711) != 0 || !make_folder(temporary, launch->user) ||
	    !mirror(launch, launch->config->program.cwd, light->cwd) || (patched && !place_copies(light, launch)))
		return fail_errno(error, "cannot lay out the sandbox in %s", light->folder);
	give_to(light->folder, launch->user);
	return true;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define JUMP_IF(value, equal, other) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(value), equal, other)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, (action))

bool light_filter_calls(void)
{
	struct sock_filter code[] = {
		LOAD(nr),
		JUMP_IF(SYS_kill, 0, 2),
		LOAD(args),
		JUMP_IF(-1, 3, 4),
		JUMP_IF(SYS_socket, 0, 3),
		LOAD(args),
		JUMP_IF(AF_UNIX, 1, 0),
		RETURN(SECCOMP_RET_ERRNO | EPERM),
		RETURN(SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { G_N_ELEMENTS(code), code };

	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) == 0;
}

const char *light_gaps(void)
{
	if (landlock_version() < LANDLOCK_FOR_FILES)
		return "writes to its user's files, signals to that user's processes, and Unix sockets";
	if (landlock_version() < LANDLOCK_FOR_SIGNALS)
		return "signals to its user's processes, Unix sockets, and the modes and times of files";
	return landlock_gap() ? "Unix sockets, and the modes and times of its user's files"
			      : "System V IPC, and the modes and times of its user's files";
}
