/*
 * Shows where a replay hangs. ebfuzz sends one SIGPROF, which gives the stack of a thread even if it is blocked. A
 * timer then gives those of whichever threads use the processor.
 */
#include "runtime.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

/* Enough to see each function that takes a good part of a loop's time. */
#define SAMPLES 32

/* The kernel rounds this up to its tick. */
#define MICROSECONDS_BETWEEN 1000

static int file;
static unsigned taken;
static bool is_sampling;

/* A hung program may flood standard error, so the samples get a file of their own. */
static void open_file(void)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/" CHANNEL_REPORT_NAME ".hang%ld", sandbox_folder, SYS(getpid, 0));
	file = (int)SYS(open, path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
}

static void on_sample(__attribute__((unused)) int signal, __attribute__((unused)) siginfo_t *info, void *context)
{
	const struct itimerval once = { .it_value.tv_usec = MICROSECONDS_BETWEEN };

	if (__atomic_test_and_set(&is_sampling, __ATOMIC_ACQUIRE))
		return;
	if (!taken)
		open_file();
	stack_report(file, "timeout", context);
	if (++taken < SAMPLES)
		SYS(setitimer, ITIMER_PROF, &once, NULL);
	__atomic_clear(&is_sampling, __ATOMIC_RELEASE);
}

void sampling_install(void)
{
	if (!getenv(SAMPLING_VARIABLE))
		return;
	stack_load_unwinder();
	signal_handle(SIGPROF, on_sample, SA_RESTART);
}
