#include "privileges.h"

#include "channel.h"
#include "loader/loader.h"
#include "loader/perf.h"
#include "user.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

static bool may_mount(void)
{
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

static bool enter_as_user(void)
{
	g_autofree char *user = g_strdup_printf("%u %u 1", geteuid(), geteuid());
	g_autofree char *group = g_strdup_printf("%u %u 1", getegid(), getegid());

	return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting(getpid(), "setgroups", "deny") &&
	       write_setting(getpid(), "uid_map", user) && write_setting(getpid(), "gid_map", group);
}

/* Root in a container keeps the other users, so that the program can run as one. Only a process outside may map them.
 */
static bool enter_as_root(void)
{
	const char *all_ids = "0 0 65536";
	pid_t parent = getpid(), child;
	int entered[2], status;
	char byte;

	if (pipe2(entered, O_CLOEXEC) != 0 || (child = fork()) < 0)
		return false;
	if (child == 0) {
		close(entered[1]);
		_exit(read(entered[0], &byte, 1) != 0 || !write_setting(parent, "uid_map", all_ids) ||
		      !write_setting(parent, "gid_map", all_ids));
	}

	int cause = unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 ? 0 : errno;
	close(entered[0]);
	close(entered[1]);
	if (waitpid(child, &status, 0) != child || status != 0)
		errno = cause ?: EPERM;
	return !cause && status == 0;
}

static bool enter_user_namespace(GError **error)
{
	user_file_rights_raise();

	bool entered = (geteuid() == 0 ? enter_as_root() : enter_as_user()) && may_mount();
	int cause = errno;
	user_file_rights_drop();
	return entered ||
	       fail(error,
		    "no permission for BPF, nor for the user namespace that the sandbox needs without it (%s); %s",
		    g_strerror(cause), geteuid() ? "run ebfuzz with sudo" : "start the container with --privileged");
}

bool privileges_settle(Config *config, GError **error)
{
	bool is_privileged = may_mount(), has_bpf = is_privileged && loader_is_allowed();
	bool is_automatic = config->campaign.tracker == TRACKER_AUTO;

	if (sysconf(_SC_OPEN_MAX) < FD_LIMIT)
		return fail(error,
			    "ebfuzz needs %d descriptors and may open %ld; raise the hard limit, as with ulimit -Hn",
			    FD_LIMIT, sysconf(_SC_OPEN_MAX));
	if (!has_bpf && (config->campaign.tracker == TRACKER_EBPF || config->program.uses_probes))
		return fail(error, "no permission for BPF, or the kernel lacks BTF; %s%s",
			    geteuid() ? "run ebfuzz with sudo" : "in a container, start it with --privileged",
			    config->program.uses_probes ? "" : ", or set [campaign] tracker = auto");
	if (!is_privileged && !enter_user_namespace(error))
		return false;
	if (is_automatic)
		config->campaign.tracker = has_bpf ? TRACKER_EBPF : TRACKER_PROCESS;
	if (is_automatic && !has_bpf)
		note("BPF is not allowed, so the tracker runs inside the program%s",
		     perf_has_page_faults() ? ""
					    : ", and commands are forked for each run, not rewound; sudo is faster");
	return true;
}
