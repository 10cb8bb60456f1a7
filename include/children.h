/* Ends what a process has left running, for a sandbox's init and for the fork server. It signals nothing else. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Makes a system call, and returns its result or -errno. */
typedef long SystemCall(long number, long a, long b, long c, long d, long e, long f);

/* A child's pid stays its own until it is waited for. Returns how many there were. */
static inline unsigned children_kill(SystemCall *call)
{
	char list[4096] = { 0 };
	long file = call(SYS_open, (long)"/proc/thread-self/children", O_RDONLY, 0, 0, 0, 0), pid = 0;
	long length = call(SYS_read, file, (long)list, sizeof(list), 0, 0, 0);
	unsigned count = 0;

	call(SYS_close, file, 0, 0, 0, 0, 0);
	/* A space follows each number, so one that was cut short is not used. */
	for (long i = 0; i < length; i++) {
		if (list[i] == ' ' && pid > 0)
			count += call(SYS_kill, pid, SIGKILL, 0, 0, 0, 0) == 0;
		pid = list[i] == ' ' ? 0 : pid * 10 + list[i] - '0';
	}
	return count;
}

/* The caller must be a subreaper, so that the children of those that die become its own. */
static inline void children_end_all(SystemCall *call)
{
	long ended;

	while ((ended = call(SYS_wait4, -1, 0, WNOHANG | __WALL, 0, 0, 0)) != -ECHILD) {
		if (ended != 0)
			continue;
		if (!children_kill(call))
			return;
		call(SYS_wait4, -1, 0, __WALL, 0, 0, 0);
	}
}
