/* Runs a command as a container's seccomp profile would: with no namespaces, mounts, BPF, perf or fixed addresses. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REFUSE(call, cause) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (cause))

int main(int argc, char **argv)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		REFUSE(SYS_unshare, EPERM),
		REFUSE(SYS_clone3, ENOSYS),
		REFUSE(SYS_fsopen, EPERM),
		REFUSE(SYS_mount, EPERM),
		REFUSE(SYS_bpf, EPERM),
		REFUSE(SYS_perf_event_open, EPERM),
		REFUSE(SYS_userfaultfd, EPERM),
		REFUSE(SYS_personality, EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(rules[0]), rules };

	if (argc > 1 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
		execvp(argv[1], argv + 1);
	return 127;
}
