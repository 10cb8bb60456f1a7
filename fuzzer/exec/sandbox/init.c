#include "init.h"

#include "channel.h"
#include "children.h"
#include "descriptors.h"
#include "landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

/* Bytes. The usual default, which decides whether deep recursion crashes. */
#define STACK_LIMIT (8UL << 20)

/* This stands for a build with smaller frames. */
#define OTHER_STACK_LIMIT (15UL << 20)

/* Bytes. Above any input. */
#define FILE_SIZE_LIMIT (256UL << 20)

/* The kernel counts the user's processes everywhere, so this is on top of all that the machine has. */
#define EXTRA_PROCESSES 1024

/* Below this is what the libraries allocated as they were loaded. */
static char *heap_start;

static __attribute__((constructor)) void note_heap_start(void)
{
	heap_start = sbrk(0);
	heap_start += -(uintptr_t)heap_start % getpagesize();
}

/* Otherwise init would keep the old copy of every page that ebfuzz writes to. */
static void forget_heap(void)
{
	char *end = sbrk(0);

	if (end > heap_start)
		madvise(heap_start, end - heap_start, MADV_DONTNEED);
}

static G_GNUC_NORETURN void give_up(const InitPlan *plan, const char *action, const char *object)
{
	InitFailure failure = { .cause = errno };

	g_strlcpy(failure.action, action, sizeof(failure.action));
	g_strlcpy(failure.object, object, sizeof(failure.object));
	send(plan->socket, &failure, sizeof(failure), MSG_NOSIGNAL);
	_exit(EXIT_FAILURE);
}

static void set_limit(int resource, rlim_t value)
{
	struct rlimit limit;

	getrlimit(resource, &limit);
	limit.rlim_cur = limit.rlim_max = MIN(value, limit.rlim_max);
	setrlimit(resource, &limit);
}

static void set_limits(const Launch *launch)
{
	struct sysinfo machine = { 0 };

	sysinfo(&machine);
	set_limit(RLIMIT_CORE, 0);
	set_limit(RLIMIT_STACK, launch->has_other_layout ? OTHER_STACK_LIMIT : STACK_LIMIT);
	set_limit(RLIMIT_FSIZE, FILE_SIZE_LIMIT);
	set_limit(RLIMIT_NOFILE, FD_LIMIT);
	set_limit(RLIMIT_NPROC, machine.procs + EXTRA_PROCESSES);
	if (!launch->has_shadow)
		set_limit(RLIMIT_DATA, launch->config->program.memory + 2 * sizeof(Channel));
}

static void reset_signals(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	/* A write past the limit should fail, not look like a crash. */
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* In a light sandbox the program gets a group of its own, so that a signal to that spares init. */
static bool confine(const InitPlan *plan)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
		return false;
	return plan->light ? setpgid(0, 0) == 0 && landlock_confine_to(plan->light->folder) && light_filter_calls()
			   : landlock_confine(plan->mounts);
}

/* No overlay lets the program's user through root's folders, so the executable is opened before the user changes. */
static G_GNUC_NORETURN void run_lightly(const InitPlan *plan)
{
	const Light *light = plan->light;
	int executable = open(light->executable, O_PATH | O_CLOEXEC);

	if (!user_become(plan->launch->user))
		give_up(plan, "change user for", light->argv[0]);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (chdir(light->cwd) != 0)
		give_up(plan, "enter", light->cwd);
	syscall(SYS_execveat, executable, "", light->argv, light->environment, AT_EMPTY_PATH);
	give_up(plan, "run", light->executable);
}

static G_GNUC_NORETURN void start_program(const InitPlan *plan)
{
	const Launch *launch = plan->launch;

	reset_signals();
	if (!confine(plan))
		give_up(plan, "confine", launch->argv[0]);
	close_range(0, ~0U, CLOSE_RANGE_CLOEXEC);
	for (unsigned i = 0; i < plan->redirection_count; i++)
		if (dup2(plan->redirections[i].from, plan->redirections[i].to) < 0)
			give_up(plan, "pass descriptors to", launch->argv[0]);
	set_limits(launch);
	umask(022);
	/* Fixed addresses make runs repeatable, and huge pages would hide writes from rewinding. */
	if (!launch->has_other_layout || launch->has_shadow)
		personality(ADDR_NO_RANDOMIZE);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (plan->light)
		run_lightly(plan);
	if (!user_become(launch->user))
		give_up(plan, "change user for", launch->argv[0]);
	if (chdir(launch->config->program.cwd) != 0)
		give_up(plan, "enter", launch->config->program.cwd);
	execve(launch->program->executable, launch->argv, plan->environment);
	give_up(plan, "run", launch->program->executable);
}

/* The namespace's own, for a program that talks to itself. */
static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	ioctl(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), SIOCSIFFLAGS, &request);
}

static void send_processes(const InitPlan *plan)
{
	int processes = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (processes < 0 || !descriptor_send(plan->socket, 0, processes))
		give_up(plan, "open", "/proc");
}

static pid_t fork_program(const InitPlan *plan)
{
	send_processes(plan);
	/* This process has ebfuzz's shared memory, and may have the program's user. */
	prctl(PR_SET_DUMPABLE, 0);

	pid_t program = (pid_t)syscall(SYS_fork);
	if (program < 0)
		give_up(plan, "fork", plan->launch->argv[0]);
	if (program == 0)
		start_program(plan);
	close_range(0, ~0U, 0);
	return program;
}

static G_GNUC_NORETURN void exit_as(int status)
{
	_exit(WIFSIGNALED(status) ? INIT_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status));
}

static long raw_call(long number, long a, long b, long c, long d, long e, long f)
{
	long result = syscall(number, a, b, c, d, e, f);

	return result < 0 ? -errno : result;
}

/* Returns the program's wait status, or at SIGTERM 0. */
static int await_program(pid_t program, const sigset_t *signals)
{
	int status = 0;

	while (sigwaitinfo(signals, NULL) != SIGTERM)
		for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;)
			if (ended == program)
				return status;
	return 0;
}

/* Whether a process's `statm` file shows that it has no memory. One that cannot be read does not. */
static bool has_no_memory(const char *statm)
{
	int file = open(statm, O_RDONLY | O_CLOEXEC);
	char first = 0;
	bool is_read = file >= 0 && read(file, &first, 1) == 1;

	close(file);
	return is_read && first == '0';
}

/* No namespace ends with it, so it outlives ebfuzz for as long as it takes to tidy up. */
static G_GNUC_NORETURN void light_main(const InitPlan *plan)
{
	char folder[PATH_MAX], statm[PATH_MAX], go;
	pid_t ebfuzz = getppid();
	sigset_t signals;
	int status = 0;

	g_strlcpy(folder, plan->light->folder, sizeof(folder));
	g_snprintf(statm, sizeof(statm), "/proc/%d/statm", ebfuzz);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (read(plan->socket, &go, 1) == 1) {
		pid_t program = fork_program(plan);

		forget_heap();
		status = await_program(program, &signals);
	}
	children_end_all(raw_call);
	/* A dying ebfuzz gives up its memory, then the sockets whose closing ends a fork server, and its children last.
	 */
	if (has_no_memory(statm) || getppid() != ebfuzz)
		execve("/bin/rm", (char *[]){ "rm", "-rf", "--", folder, NULL }, (char *[]){ NULL });
	exit_as(status);
}

void init_main(const InitPlan *plan)
{
	const char *failed;
	char go;
	int status;

	setsid();
	/* Pid 1 is shielded only from signals that it has no handler for. ebfuzz's would stop the campaign. */
	reset_signals();
	if (plan->light)
		light_main(plan);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if ((failed = mounts_apply(plan->mounts, plan->folder)))
		give_up(plan, "mount", failed);
	raise_loopback();
	if (read(plan->socket, &go, 1) != 1)
		_exit(EXIT_FAILURE);

	bool is_service = config_has_service(plan->launch->config);
	pid_t program = fork_program(plan);
	user_become((User){ geteuid(), getegid() });
	forget_heap();
	while (wait(&status) != program)
		continue;
	/* A service may go on in a child. */
	while (status == 0 && is_service && wait(&status) > 0)
		continue;
	exit_as(status);
}
