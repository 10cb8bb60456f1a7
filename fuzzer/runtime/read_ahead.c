/*
 * Serves a program that reads a file a few bytes at a time from a buffer, without the kernel. Meanwhile any other
 * system call is caught (Syscall User Dispatch), and the file's offset is put right before that call is made.
 * Only a rewinding worker does this, since it has one thread, no children, and the runtime's handler for SIGSYS.
 */
#include "runtime.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Bytes. */
#define LARGEST_SMALL_READ 256
#define FURTHEST_SEEK INT32_MAX

/* Starting and stopping cost about as much as this many reads. So many must come in a row before it starts. */
#define READS_TO_PAY_OFF 32

typedef ssize_t Read(int descriptor, void *to, size_t length);
typedef off_t Seek(int descriptor, off_t offset, int whence);

/* libc's own, whatever else has been preloaded. */
Read __read;

/* The kernel looks at this before each system call. */
static volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;

static bool is_allowed, is_dispatching;
static int file;		    /* the descriptor of the latest read */
static size_t reads;		    /* from it in a row, by the kernel or, once that has started, from the buffer */
static size_t reads_before_start;   /* doubles after each start that did not pay off */
static off_t position, buffered_at; /* in the file */
static long buffered;		    /* bytes; fewer than fit if the file ends there */
static char buffer[PAGE];

static bool is_serving(void)
{
	return selector == SYSCALL_DISPATCH_FILTER_BLOCK;
}

void read_ahead_reset(void)
{
	selector = SYSCALL_DISPATCH_FILTER_ALLOW;
	is_allowed = channel->reads_ahead;
	reads = 0;
	reads_before_start = READS_TO_PAY_OFF;
}

void read_ahead_stop(void)
{
	if (!is_serving())
		return;
	selector = SYSCALL_DISPATCH_FILTER_ALLOW;
	SYS(lseek, file, position, SEEK_SET);
	if (reads < READS_TO_PAY_OFF)
		reads_before_start *= 2;
	reads = 0;
}

static bool fill_buffer(void)
{
	buffered_at = position;
	buffered = SYS(pread64, file, buffer, sizeof(buffer), position);
	return buffered >= 0;
}

/* The files of /proc, which change by themselves, have no size. */
static bool can_start(void)
{
	struct stat status = { 0 };
	uint64_t blocked = 0;

	SYS(fstat, file, &status);
	SYS(rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof(blocked));
	if (!S_ISREG(status.st_mode) || !status.st_size || blocked & 1UL << (SIGSYS - 1))
		return false;
	is_dispatching = is_dispatching || SYS(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, system_gate,
					       system_gate_end - system_gate, &selector) == 0;
	position = SYS(lseek, file, 0, SEEK_CUR);
	return is_dispatching && fill_buffer();
}

/* Counts a small read, and returns whether the buffer can now answer it. */
static bool prepare_read(int descriptor, size_t length)
{
	if (descriptor != file) {
		read_ahead_stop();
		file = descriptor;
		reads = 0;
	}
	if (++reads == reads_before_start && !is_serving() && can_start()) {
		selector = SYSCALL_DISPATCH_FILTER_BLOCK;
		reads = 0;
	}
	if (!is_serving())
		return false;

	bool has_enough = buffered < (long)sizeof(buffer) || position - buffered_at + (long)length <= buffered;
	return (position >= buffered_at && has_enough) || fill_buffer();
}

EXPORTED ssize_t read(int descriptor, void *to, size_t length)
{
	Read *next = (Read *)wrapped_original(WRAPPED_READ);

	if (!is_allowed || next != __read || length > LARGEST_SMALL_READ || (uintptr_t)to < PAGE ||
	    !prepare_read(descriptor, length)) {
		read_ahead_stop();
		__attribute__((musttail)) return next(descriptor, to, length);
	}

	long left = buffered - (position - buffered_at), count = left < (long)length ? left : (long)length;
	if (count <= 0)
		return 0;
	memcpy(to, buffer + (position - buffered_at), count);
	position += count;
	return count;
}

EXPORTED off_t lseek(int descriptor, off_t offset, int whence)
{
	Seek *next = (Seek *)wrapped_original(WRAPPED_LSEEK);
	off_t origin = whence == SEEK_CUR ? position : 0;

	if (is_serving() && descriptor == file && (whence == SEEK_SET || whence == SEEK_CUR) && offset >= -origin &&
	    offset <= FURTHEST_SEEK - origin)
		return position = origin + offset;
	read_ahead_stop();
	__attribute__((musttail)) return next(descriptor, offset, whence);
}

EXPORTED Seek lseek64 __attribute__((alias("lseek")));
