#include "namespaces.h"

#include "user.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

bool namespaces_are_allowed(void)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	int context = fsopen("tmpfs", FSOPEN_CLOEXEC);

	return context >= 0 && close(context) == 0;
}

static bool write_setting(pid_t pid, const char *name, const char *text)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	int file = open(path, O_WRONLY | O_CLOEXEC);
	bool written = file >= 0 && write(file, text, strlen(text)) > 0;

	if (file >= 0)
		close(file);
	return written;
}

/* Of a child whose exit status is an errno. */
static int cause_from(pid_t child)
{
	int status = 0;

	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static int enter_as_user(void)
{
	g_autofree char *user = g_strdup_printf("%u %u 1", geteuid(), geteuid());
	g_autofree char *group = g_strdup_printf("%u %u 1", getegid(), getegid());
	bool entered = unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting(getpid(), "setgroups", "deny") &&
		       write_setting(getpid(), "uid_map", user) && write_setting(getpid(), "gid_map", group);

	return entered ? 0 : errno;
}

/* Maps each id that this process's namespace has to itself. A line of a map is "FIRST OUTSIDE COUNT". */
static bool map_all_ids(pid_t pid, const char *name)
{
	g_autofree char *path = g_build_filename("/proc/self", name, NULL), *own = NULL;
	g_autoptr(GRegex) line = g_regex_new("(\\d+) +\\d+ +(\\d+)", 0, 0, NULL);

	if (!g_file_get_contents(path, &own, NULL, NULL))
		return false;

	g_autofree char *same = g_regex_replace(line, own, -1, 0, "\\1 \\1 \\2", 0, NULL);
	return write_setting(pid, name, same);
}

/* Root in a container keeps the other users, so that the program can be one. Only a process outside may map them. */
static int enter_as_root(void)
{
	pid_t parent = getpid(), child;
	int entered[2];
	char byte;

	if (pipe2(entered, O_CLOEXEC) != 0)
		return errno;
	if ((child = fork()) == 0) {
		close(entered[1]);

		bool mapped = read(entered[0], &byte, 1) == 0 && map_all_ids(parent, "uid_map") &&
			      map_all_ids(parent, "gid_map");
		_exit(mapped ? 0 : EPERM);
	}

	int cause = child > 0 && unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 ? 0 : errno;
	close(entered[0]);
	close(entered[1]);

	int childs_cause = cause_from(child);
	return cause ?: childs_cause;
}

static int enter_user_namespace(void)
{
	return geteuid() == 0 ? enter_as_root() : enter_as_user();
}

/* Some systems allow the namespaces and then no mount in them, and a container may allow no new /proc. */
static int try_mounts(void)
{
	if (unshare(NEW_NAMESPACES) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
		return errno;

	pid_t init = fork();
	if (init == 0)
		_exit(mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC | MS_RDONLY, NULL) == 0 ? 0
													      : errno);
	return cause_from(init);
}

int namespaces_try(void)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	pid_t child = fork();

	if (child == 0)
		_exit((namespaces_are_allowed() ? 0 : enter_user_namespace()) ?: try_mounts());
	return cause_from(child);
}

/* A user namespace cannot be left, so it is tried first. */
int namespaces_obtain(void)
{
	return namespaces_are_allowed() ? 0 : namespaces_try() ?: enter_user_namespace();
}
