/* The processes in a sandbox, as its /proc shows them. */
#include "sandbox.h"

#include "arrays.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static void add_children(GArray *pids, uint32_t parent)
{
	g_autofree char *tasks = g_strdup_printf("/proc/%u/task", parent);
	g_autoptr(GDir) threads = g_dir_open(tasks, 0, NULL);

	for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
		g_autofree char *path = g_build_filename(tasks, thread, "children", NULL), *list = NULL;

		g_file_get_contents(path, &list, NULL, NULL);
		for (char *at = list; at && g_ascii_isdigit(*at); at += *at == ' ')
			numbers_add(pids, g_ascii_strtoull(at, &at, 10));
	}
}

/* All but init. */
static GArray *list_processes(const Sandbox *sandbox)
{
	DIR *processes = sandbox_processes(sandbox);
	GArray *pids = numbers_new();

	if (!processes || sandbox_pid(sandbox) <= 0)
		return pids;
	if (sandbox_is_light(sandbox)) {
		add_children(pids, sandbox_pid(sandbox));
		for (unsigned i = 0; i < pids->len; i++)
			add_children(pids, g_array_index(pids, uint32_t, i));
		return pids;
	}
	rewinddir(processes);
	for (const struct dirent *entry; (entry = readdir(processes));) {
		uint32_t pid = g_ascii_strtoull(entry->d_name, NULL, 10);

		g_array_append_vals(pids, &pid, pid > 1);
	}
	return pids;
}

static void add_usage(Usage *usage, int processes, uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("%u/stat", pid);
	int file = openat(processes, path, O_RDONLY | O_CLOEXEC);
	char text[1024] = { 0 };
	const char *after_name = read(file, text, sizeof(text) - 1) > 0 ? strrchr(text, ')') : NULL;
	g_auto(GStrv) fields = g_strsplit(after_name ? after_name : "", " ", -1);
	/* As proc(5) numbers them, less the pid and the name. */
	const unsigned state = 1, resident_pages = 22;

	close(file);
	if (g_strv_length(fields) <= resident_pages)
		return;
	usage->runnable |= fields[state][0] == 'R' || fields[state][0] == 'D';
	usage->resident = MAX(usage->resident, g_ascii_strtoull(fields[resident_pages], NULL, 10) * getpagesize());
}

Usage sandbox_usage(const Sandbox *sandbox)
{
	g_autoptr(GArray) pids = list_processes(sandbox);
	Usage usage = { 0 };

	ARRAY_FOR_EACH(uint32_t, pid, pids)
		add_usage(&usage, dirfd(sandbox_processes(sandbox)), *pid);
	return usage;
}

static void send_signal(const Sandbox *sandbox, uint32_t pid, int signal)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	g_autofree char *name = g_strdup_printf("%u", pid);
	int process = openat(dirfd(sandbox_processes(sandbox)), name, O_DIRECTORY | O_CLOEXEC);

	if (process < 0)
		return;
	syscall(SYS_pidfd_send_signal, process, signal, NULL, 0);
	close(process);
}

/* The number comes from memory that the program can write to. */
void sandbox_kill(const Sandbox *sandbox, pid_t pid)
{
	g_autoptr(GArray) pids = list_processes(sandbox);

	if (numbers_contain(pids, pid))
		send_signal(sandbox, pid, SIGKILL);
}

void sandbox_signal_all(const Sandbox *sandbox, int signal)
{
	g_autoptr(GArray) pids = list_processes(sandbox);

	ARRAY_FOR_EACH(uint32_t, pid, pids)
		send_signal(sandbox, *pid, signal);
}
