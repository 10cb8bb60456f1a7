#include "sandbox.h"

#include "channel.h"
#include "descriptors.h"
#include "init.h"
#include "namespaces.h"
#include "privileges.h"
#include "runtime_image.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <poll.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Bytes of standard error that are read. A sanitizer's report is far shorter, and comes last. */
#define OUTPUT_LIMIT (1 << 20)

/* Files in the sandbox's tmpfs, whose size does not count them. */
#define INODE_LIMIT "65536"

/* Seconds for init to start the program, and to die. Only a file system that hangs takes so long. */
#define INIT_PATIENCE 60

#define OUTPUT_NAME "output"

struct Sandbox {
	const Launch *launch;
	int folder, input, input_reader, output, null;
	char *folder_path, *copies_path;
	pid_t pid;
	int pidfd, socket;
	Mounts *mounts;
	Light *light;	/* NULL with namespaces */
	DIR *processes; /* its /proc */
};

static bool fail_without_root(GError **error, const char *what)
{
	if (errno == EPERM)
		return fail(error, "no permission to %s for the sandbox; %s", what, privileges_remedy());
	return fail_errno(error, "cannot %s for the sandbox", what);
}

static int mount_tmpfs(uint64_t size)
{
	g_autofree char *size_text = g_strdup_printf("%" G_GUINT64_FORMAT, size);
	int context = fsopen("tmpfs", FSOPEN_CLOEXEC), folder = -1;

	if (context < 0)
		return -1;
	if (fsconfig(context, FSCONFIG_SET_STRING, "size", size_text, 0) == 0 &&
	    fsconfig(context, FSCONFIG_SET_STRING, "nr_inodes", INODE_LIMIT, 0) == 0 &&
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		folder = fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOATIME);
	close(context);
	return folder;
}

static int create_file(const Sandbox *sandbox, const char *name, mode_t mode)
{
	int file = openat(sandbox->folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	return file < 0 || fchmod(file, mode) != 0 ? -1 : file;
}

static bool create_files(Sandbox *sandbox)
{
	Input runtime = runtime_image();
	int runtime_file = create_file(sandbox, RUNTIME_NAME, 0755);
	bool written = write(runtime_file, runtime.bytes, runtime.length) == (ssize_t)runtime.length;

	close(runtime_file);
	sandbox->input = create_file(sandbox, sandbox->launch->input_name, 0666);
	sandbox->input_reader = openat(sandbox->folder, sandbox->launch->input_name, O_RDONLY | O_CLOEXEC);
	sandbox->output = create_file(sandbox, OUTPUT_NAME, 0666);
	sandbox->null = open("/dev/null", O_RDWR | O_CLOEXEC);
	return written && sandbox->input >= 0 && sandbox->input_reader >= 0 && sandbox->output >= 0 &&
	       sandbox->null >= 0 && mkdirat(sandbox->folder, PRIVATE_FOLDER, 0700) == 0;
}

static uint64_t size_of_modules(const Program *program)
{
	uint64_t size = 0;
	struct stat file;

	for (unsigned i = 0; i < program->modules->len; i++)
		size += stat(program->modules->pdata[i], &file) == 0 ? file.st_size : 0;
	return size;
}

Sandbox *sandbox_new(const Launch *launch, GError **error)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	g_autoptr(Sandbox) sandbox = g_new(Sandbox, 1);

	*sandbox = (Sandbox){
		.launch = launch,
		.folder = -1,
		.input = -1,
		.input_reader = -1,
		.output = -1,
		.null = -1,
		.pidfd = -1,
		.socket = -1,
	};
	if (launch->config->program.sandbox == SANDBOX_LIGHT && !(sandbox->light = light_new(error)))
		return NULL;
	sandbox->folder = sandbox->light
				  ? open(sandbox->light->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
				  : mount_tmpfs(launch->config->program.memory + size_of_modules(launch->program));
	if (sandbox->folder < 0 || !create_files(sandbox)) {
		fail_without_root(error, sandbox->light ? "make files in $TMPDIR" : "make a tmpfs");
		return NULL;
	}
	sandbox->folder_path = g_strdup_printf("/proc/self/fd/%d", sandbox->folder);
	sandbox->copies_path = g_build_filename(sandbox->folder_path, PRIVATE_FOLDER, NULL);
	return g_steal_pointer(&sandbox);
}

/* Init's wait status, or 0 if it does not end. */
static int reap(Sandbox *sandbox)
{
	int status = 0;

	if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){ sandbox->pidfd, POLLIN, 0 }, 1, INIT_PATIENCE * 1000)) > 0)
		TEMP_FAILURE_RETRY(waitpid(sandbox->pid, &status, 0));
	else
		note("process %d is stuck in the kernel, and is left behind", sandbox->pid);
	sandbox->pid = 0;
	return status;
}

void sandbox_free(Sandbox *sandbox)
{
	const int descriptors[] = { sandbox->folder, sandbox->input, sandbox->input_reader, sandbox->output,
				    sandbox->null,   sandbox->pidfd, sandbox->socket };

	/* The kernel ends a pid namespace with its init. A light sandbox's has to do that itself. */
	if (sandbox->pid > 0) {
		shutdown(sandbox->socket, SHUT_WR);
		kill(sandbox->pid, sandbox->light ? SIGTERM : SIGKILL);
		reap(sandbox);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++)
		if (descriptors[i] >= 0)
			close(descriptors[i]);
	g_clear_pointer(&sandbox->processes, closedir);
	g_clear_pointer(&sandbox->mounts, mounts_free);
	g_clear_pointer(&sandbox->light, light_free);
	g_free(sandbox->folder_path);
	g_free(sandbox->copies_path);
	g_free(sandbox);
}

const char *sandbox_copies_folder(const Sandbox *sandbox)
{
	return sandbox->copies_path;
}

bool sandbox_write_input(Sandbox *sandbox, Input input, GError **error)
{
	if (pwrite(sandbox->input, input.bytes, input.length, 0) != (ssize_t)input.length)
		return fail_errno(error, "cannot write an input into the sandbox");
	return true;
}

int sandbox_watch_input(const Sandbox *sandbox)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", sandbox->input);
	int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	if (watch < 0 || inotify_add_watch(watch, path, IN_OPEN | IN_ACCESS) >= 0)
		return watch;
	close(watch);
	return -1;
}

static void redirect(InitPlan *plan, int from, int to)
{
	plan->redirections[plan->redirection_count++] = (Redirection){ from, to };
}

static void plan_descriptors(InitPlan *plan, const Sandbox *sandbox, const RuntimeDescriptors *runtime)
{
	redirect(plan, sandbox->launch->reads_stdin ? sandbox->input_reader : sandbox->null, STDIN_FILENO);
	redirect(plan, sandbox->null, STDOUT_FILENO);
	redirect(plan, sandbox->output, STDERR_FILENO);
	if (!runtime)
		return;
	redirect(plan, runtime->channel, FD_CHANNEL);
	if (runtime->execution >= 0)
		redirect(plan, runtime->execution, FD_EXECUTION);
	redirect(plan, runtime->control, FD_CONTROL);
	redirect(plan, sandbox->input, FD_INPUT);
}

/*
 * The program may have ebfuzz's user. The folder is sticky, so with these as root's it can change the input and not
 * remove it. A user namespace may have no root, and there they stay as they are.
 */
static void give_to_root(const Sandbox *sandbox)
{
	const char *const names[] = { ".", sandbox->launch->input_name, OUTPUT_NAME, RUNTIME_NAME, PRIVATE_FOLDER };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (fchownat(sandbox->folder, names[i], 0, 0, 0) != 0)
			return;
}

static bool lay_out(Sandbox *sandbox, char **environment, bool patched, GError **error)
{
	if (sandbox->light)
		return light_lay_out(sandbox->light, sandbox->launch, g_strdupv(environment), patched, error);
	sandbox->mounts = mounts_new(sandbox->launch, sandbox->folder_path, patched, error);
	give_to_root(sandbox);
	return sandbox->mounts;
}

bool sandbox_prepare(Sandbox *sandbox, const RuntimeDescriptors *runtime, GError **error)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	g_auto(GStrv) environment = launch_environment(sandbox->launch, runtime ? PURPOSE_FUZZ : PURPOSE_REPLAY);
	int sockets[2];

	if (!lay_out(sandbox, environment, runtime != NULL, error))
		return false;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
		return fail_errno(error, "cannot make a socket for the sandbox");
	sandbox->socket = sockets[0];

	InitPlan plan = { sandbox->launch, sandbox->mounts, sandbox->light, environment,
			  sandbox->folder, sockets[1],	    { { 0 } },	    0 };
	plan_descriptors(&plan, sandbox, runtime);
	/* A container's profile may answer clone3 with ENOSYS. */
	sandbox->pid = (pid_t)syscall(SYS_clone, (sandbox->light ? 0 : NEW_NAMESPACES) | CLONE_PIDFD | SIGCHLD, NULL,
				      &sandbox->pidfd, NULL, 0);
	if (sandbox->pid == 0) {
		close(sockets[0]);
		init_main(&plan);
	}

	bool cloned = sandbox->pid > 0 || fail_without_root(error, "make namespaces");
	close(sockets[1]);
	return cloned;
}

pid_t sandbox_pid(const Sandbox *sandbox)
{
	return sandbox->pid;
}

int sandbox_pidfd(const Sandbox *sandbox)
{
	return sandbox->pidfd;
}

bool sandbox_release(Sandbox *sandbox, GError **error)
{
	const struct timeval patience = { .tv_sec = INIT_PATIENCE };
	InitFailure failure;
	ssize_t received;

	setsockopt(sandbox->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	send(sandbox->socket, "", 1, MSG_NOSIGNAL);
	do {
		int processes;

		received = descriptor_receive(sandbox->socket, &failure, sizeof(failure), &processes);
		if (processes >= 0)
			sandbox->processes = fdopendir(processes);
		/* If init failed before it read that byte, a reset comes ahead of its message. */
	} while (received == 1 || (received < 0 && (errno == EINTR || errno == ECONNRESET)));
	if (received < 0 && errno == EAGAIN)
		return fail(error, "%s did not start in %d s; check that the file systems of it and its folder answer",
			    sandbox->launch->argv[0], INIT_PATIENCE);
	if (received == sizeof(failure))
		return fail(error, "cannot %s %s in the sandbox: %s%s", failure.action, failure.object,
			    g_strerror(failure.cause),
			    failure.cause == EACCES ? "; let the program's user use it, or set [program] user" : "");
	return true;
}

char *sandbox_describe_end(Sandbox *sandbox)
{
	int status = reap(sandbox);
	const char *signal =
		sigabbrev_np(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - INIT_SIGNALLED);
	return signal ? g_strdup_printf("signal SIG%s", signal)
		      : g_strdup_printf("exit status %d", WEXITSTATUS(status));
}

static void append_tail(GString *text, int file, off_t end)
{
	size_t before = text->len, wanted = CLAMP(end, 0, OUTPUT_LIMIT);
	ssize_t length =
		pread(file, g_string_set_size(text, before + wanted)->str + before, wanted, end - (off_t)wanted);

	g_string_truncate(text, before + MAX(length, 0));
}

/* The program can make anything under such a name, so links are not followed and nothing is waited for. */
static void append_reports(GString *text, const Sandbox *sandbox)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	g_autoptr(GDir) folder = g_dir_open(sandbox->folder_path, 0, NULL);

	for (const char *name; folder && text->len < 2UL * OUTPUT_LIMIT && (name = g_dir_read_name(folder));) {
		int file = g_str_has_prefix(name, CHANNEL_REPORT_NAME ".")
				   ? openat(sandbox->folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
				   : -1;

		if (file < 0)
			continue;
		append_tail(text, file, lseek(file, 0, SEEK_END));
		close(file);
	}
}

GString *sandbox_output(const Sandbox *sandbox)
{
	GString *text = g_string_new(NULL);

	/* Each run writes over the last one's output, so the shared offset marks the end. */
	append_tail(text, sandbox->output, lseek(sandbox->output, 0, SEEK_CUR));
	append_reports(text, sandbox);
	for (char *nul = text->str; (nul = memchr(nul, 0, text->str + text->len - nul));)
		*nul = ' ';
	return text;
}

GArray *sandbox_changes(const Sandbox *sandbox)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();

	if (!sandbox->light)
		return mounts_changes(sandbox->mounts, sandbox->folder_path);

	GArray *changes = changes_new();
	changes_list(changes, sandbox->light->folder, sandbox->light->folder, true);
	return changes;
}

bool sandbox_undo(const Sandbox *sandbox, const FileChange *change)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	int root = openat(dirfd(sandbox->processes), "..", O_PATH | O_CLOEXEC);
	bool is_undone = change_undo(change, root, sandbox->launch->user);

	close(root);
	return is_undone;
}

bool sandbox_is_half_full(const Sandbox *sandbox)
{
	struct statvfs space;

	/* Its disk is not its own. */
	if (sandbox->light) {
		g_autoptr(GArray) changes = sandbox_changes(sandbox);

		return changes->len >= MAX_LISTED_CHANGES;
	}
	return fstatvfs(sandbox->folder, &space) == 0 &&
	       (space.f_ffree < space.f_files / 2 ||
		space.f_bfree * space.f_frsize < sandbox->launch->config->program.memory / 2);
}

DIR *sandbox_processes(const Sandbox *sandbox)
{
	return sandbox->processes;
}

bool sandbox_is_light(const Sandbox *sandbox)
{
	return sandbox->light;
}
