/* The seccomp filter of a rewinding worker. It is there to notice lasting effects; confining is the sandbox's job. */
#include "runtime.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

/* The kernel's own page makes this call at a uretprobe. Linux 6.11 to 6.13 show it to the filter. */
#define SYS_URETPROBE 335

/* Their effects end with the run's descriptors and signal mask, or are on files, where a fork's would stay too. */
static const uint16_t harmless_calls[] = {
	SYS_read,	  SYS_write,
	SYS_pread64,	  SYS_pwrite64,
	SYS_readv,	  SYS_writev,
	SYS_lseek,	  SYS_sendfile,
	SYS_ioctl,	  SYS_open,
	SYS_openat,	  SYS_creat,
	SYS_dup,	  SYS_pipe,
	SYS_pipe2,	  SYS_memfd_create,
	SYS_socket,	  SYS_connect,
	SYS_stat,	  SYS_fstat,
	SYS_lstat,	  SYS_newfstatat,
	SYS_statx,	  SYS_statfs,
	SYS_fstatfs,	  SYS_access,
	SYS_faccessat,	  SYS_faccessat2,
	SYS_readlink,	  SYS_readlinkat,
	SYS_getdents64,	  SYS_getcwd,
	SYS_unlink,	  SYS_unlinkat,
	SYS_rename,	  SYS_renameat,
	SYS_mkdir,	  SYS_rmdir,
	SYS_ftruncate,	  SYS_fsync,
	SYS_fdatasync,	  SYS_fadvise64,
	SYS_fchmod,	  SYS_fchown,
	SYS_chmod,	  SYS_utimensat,
	SYS_poll,	  SYS_select,
	SYS_pselect6,	  SYS_rt_sigprocmask,
	SYS_rt_sigreturn, SYS_futex,
	SYS_getrandom,	  SYS_getpid,
	SYS_getppid,	  SYS_gettid,
	SYS_getuid,	  SYS_geteuid,
	SYS_getgid,	  SYS_getegid,
	SYS_uname,	  SYS_sysinfo,
	SYS_getrlimit,	  SYS_getrusage,
	SYS_times,	  SYS_clock_gettime,
	SYS_gettimeofday, SYS_time,
	SYS_nanosleep,	  SYS_clock_nanosleep,
	SYS_sched_yield,  SYS_sched_getaffinity,
	SYS_mincore,	  SYS_msync,
	SYS_utime,	  SYS_utimes,
	SYS_chown,	  SYS_lchown,
	SYS_fchownat,	  SYS_fchmodat,
	SYS_mkdirat,	  SYS_renameat2,
	SYS_truncate,	  SYS_getgroups,
	SYS_URETPROBE,
};

#define LOAD(field, word) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + 4 * (word))
#define SKIP_UNLESS(test, value, count) BPF_JUMP(BPF_JMP | (test) | BPF_K, (value), 0, (count))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, (action))

bool filter_install(void)
{
	const uintptr_t own_call = (uintptr_t)system_call_return;
	const struct sock_filter tail[] = {
		LOAD(instruction_pointer, 0),
		SKIP_UNLESS(BPF_JEQ, (uint32_t)own_call, 3),
		LOAD(instruction_pointer, 1),
		SKIP_UNLESS(BPF_JEQ, own_call >> 32, 1),
		RETURN(SECCOMP_RET_ALLOW),

		/* abort() unblocks its signal first, so none stays pending. */
		LOAD(nr, 0),
		SKIP_UNLESS(BPF_JEQ, SYS_tgkill, 3),
		LOAD(args, 4),
		SKIP_UNLESS(BPF_JEQ, SIGABRT, 1),
		RETURN(SECCOMP_RET_ALLOW),

		/* A run may close or change what it opened, and finds nothing among the runtime's own. */
		LOAD(nr, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fcntl, 1, 0),
		SKIP_UNLESS(BPF_JEQ, SYS_close, 5),
		LOAD(args, 0),
		SKIP_UNLESS(BPF_JGE, FD_CHANNEL, 1),
		RETURN(SECCOMP_RET_ERRNO | EBADF),
		SKIP_UNLESS(BPF_JGT, descriptors_highest(), 1),
		RETURN(SECCOMP_RET_ALLOW),
		RETURN(SECCOMP_RET_TRAP),
	};
	struct sock_filter code[1 + 2 * COUNT_OF(harmless_calls) + COUNT_OF(tail)] = { LOAD(nr, 0) };
	struct sock_fprog program = { COUNT_OF(code), code };
	struct sock_filter *next = code + 1;

	/* These come first, so that the kernel can cache the answers. */
	for (size_t i = 0; i < COUNT_OF(harmless_calls); i++) {
		*next++ = (struct sock_filter)SKIP_UNLESS(BPF_JEQ, harmless_calls[i], 1);
		*next++ = (struct sock_filter)RETURN(SECCOMP_RET_ALLOW);
	}
	memcpy(next, tail, sizeof(tail));
	return SYS(seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) == 0;
}
