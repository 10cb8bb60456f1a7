/*
 * Finds the latest point for the snapshot. Each system call of the program's comes here first (Syscall User Dispatch).
 * The first that touches the input, or whose effect forks could not each have for themselves, is where runs start.
 */
#include "runtime.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* Leaves room below the most that descriptors.c keeps. */
#define MAX_OPEN 48

static bool may_name_input(long path)
{
	const char *const prefixes[] = { sandbox_folder, "/dev/stdin", "/dev/fd/", "/proc/self/fd/" };

	for (size_t i = 0; path && i < COUNT_OF(prefixes); i++)
		if (starts_with((const char *)path, prefixes[i]))
			return true;
	return false;
}

static bool is_input(long descriptor)
{
	return (int)descriptor == 0 && channel->reads_stdin;
}

static bool touches_input(const Call *call)
{
	const long *a = call->arguments;

	switch (call->number) {
	case SYS_open:
	case SYS_stat:
	case SYS_lstat:
	case SYS_access:
	case SYS_readlink:
		return may_name_input(a[0]);
	case SYS_openat:
	case SYS_newfstatat:
	case SYS_statx:
	case SYS_faccessat:
	case SYS_readlinkat:
		return is_input(a[0]) || may_name_input(a[1]);
	case SYS_read:
	case SYS_pread64:
	case SYS_lseek:
	case SYS_fstat:
		return is_input(a[0]);
	case SYS_mmap:
		return !(a[3] & MAP_ANONYMOUS) && is_input(a[4]);
	default:
		return false;
	}
}

static bool can_open_early(long flags)
{
	return (flags & O_ACCMODE) == O_RDONLY && SYS(fcntl, MAX_OPEN, F_GETFD) < 0;
}

static bool can_precede_snapshot(const Call *call)
{
	const long *a = call->arguments;

	switch (call->number) {
	case SYS_open:
		return can_open_early(a[1]);
	case SYS_openat:
		return can_open_early(a[2]);
	case SYS_ioctl:
	case SYS_close:
	case SYS_fstatfs:
		return !is_input(a[0]);
	case SYS_fcntl:
		return a[1] == F_GETFD || a[1] == F_SETFD || a[1] == F_GETFL;
	case SYS_mmap:
		return a[3] & MAP_PRIVATE || !(a[3] & MAP_ANONYMOUS);
	case SYS_rt_sigaction:
		return a[0] != SIGSYS;
	case SYS_stat:
	case SYS_lstat:
	case SYS_fstat:
	case SYS_newfstatat:
	case SYS_statx:
	case SYS_statfs:
	case SYS_access:
	case SYS_faccessat:
	case SYS_readlink:
	case SYS_readlinkat:
	case SYS_read:
	case SYS_pread64:
	case SYS_write:
	case SYS_writev:
	case SYS_lseek:
	case SYS_getdents64:
	case SYS_munmap:
	case SYS_mprotect:
	case SYS_mremap:
	case SYS_madvise:
	case SYS_brk:
	case SYS_futex:
	case SYS_getrandom:
	case SYS_getcwd:
	case SYS_getuid:
	case SYS_geteuid:
	case SYS_getgid:
	case SYS_getegid:
	case SYS_uname:
	case SYS_sysinfo:
	case SYS_umask:
	case SYS_sigaltstack:
	case SYS_getrusage:
	case SYS_getrlimit:
	case SYS_prlimit64:
	case SYS_sched_getaffinity:
	case SYS_clock_gettime:
	case SYS_clock_nanosleep:
		return true;
	default:
		return false;
	}
}

static void on_system_call(__attribute__((unused)) int signal, siginfo_t *info, void *opaque)
{
	ucontext_t *context = opaque;
	Call call = call_caught(info, context);

	channel->snapshot_at_input = touches_input(&call);
	if (!channel->snapshot_at_input && can_precede_snapshot(&call)) {
		call_set_result(context, call_make(&call));
		/* The return from this handler sets the signal stack to the context's. */
		if (call.number == SYS_sigaltstack)
			SYS(sigaltstack, NULL, &context->uc_stack);
		return;
	}

	/* Each run begins by returning from this handler, to make the call itself. */
	const SignalAction default_action = { 0 };
	call_repeat(context, &call);
	SYS(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF);
	SYS(rt_sigaction, SIGSYS, &default_action, NULL, sizeof(default_action.mask));
	snapshot_take();
}

void snapshot_take_late(void)
{
	signal_handle(SIGSYS, on_system_call, SA_NODEFER);
	if (SYS(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, system_gate, system_gate_end - system_gate) !=
	    0)
		snapshot_take();
}
