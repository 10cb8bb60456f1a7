/* The fork server: the program, frozen at the snapshot point. */
#include "children.h"
#include "runtime.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

static RunMode mode;
static uint64_t program_mask;

RunMode worker_mode(void)
{
	return mode;
}

void worker_give_up(long system_call)
{
	channel->unrewindable_call = system_call;
	channel->running = true;
	process_exit(EXIT_FAILURE);
}

void worker_begin_next_run(void)
{
	batch_wait();
	if (channel->mode != mode || channel->wants_new_worker)
		process_exit(EXIT_SUCCESS);
	run_begin(mode);
}

static RunOutcome outcome_of(int status)
{
	if (!WIFSIGNALED(status))
		return RUN_FINISHED;
	if (WTERMSIG(status) != SIGKILL)
		return RUN_CRASHED;
	return run_was_lost() ? RUN_LOST : RUN_KILLED;
}

static int wait_for_worker(long worker)
{
	int status = 0;

	channel->worker = (int32_t)worker;
	while (SYS(wait4, worker, &status, __WALL) == -EINTR)
		continue;
	channel->worker = 0;
	crashes_note_exit(status);
	children_end_all(system_call);
	return status;
}

/* A folder has two links of its own, and one for each folder in it. */
static bool has_threads(void)
{
	struct stat tasks = { 0 };

	return SYS(stat, "/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;
}

static RunMode next_mode(bool run_again)
{
	bool cannot_rewind = channel->mode == MODE_REWIND && channel->snapshot_point != SNAPSHOT_LATE;

	return run_again || cannot_rewind ? MODE_FORK : channel->mode;
}

/* Saves a system call for each piece of a warning. Sanitizers and the runtime write their reports past this. */
static void buffer_errors(void)
{
	static char buffer[1 << 16];

	setvbuf(stderr, buffer, _IOFBF, sizeof(buffer));
}

/* Returns in each worker. */
static void serve(void)
{
	const uint64_t all_signals = ~0UL;
	bool run_again = false;

	SYS(rt_sigprocmask, SIG_SETMASK, &all_signals, &program_mask, sizeof(program_mask));
	if (channel->snapshot_point == SNAPSHOT_LATE)
		buffer_errors();
	SYS(prctl, PR_SET_CHILD_SUBREAPER, 1);
	descriptors_survey();
	pages_survey();
	mappings_survey();
	channel->had_threads = has_threads();
	batch_open();
	for (;;) {
		batch_wait();
		mode = next_mode(run_again);
		channel->worker_runs = 0;
		channel->wants_new_worker = false;
		run_begin(mode);

		/* No exit signal, so that the worker can be waited for even if the program ignores SIGCHLD. */
		long worker = SYS(clone, 0);
		if (worker == 0)
			break;
		if (worker < 0)
			process_exit(EXIT_FAILURE);

		RunOutcome outcome = outcome_of(wait_for_worker(worker));
		/* A rewinding worker outlives its runs. If it ended in one, rewinding may be the cause. */
		run_again = channel->running && mode == MODE_REWIND && outcome != RUN_KILLED && !channel->reported;
		channel->unrewindable_runs += run_again;
		if (!channel->running)
			batch_wake_ebfuzz();
		else if (!run_again)
			run_end(outcome);
	}
	SYS(rt_sigprocmask, SIG_SETMASK, &program_mask, NULL, sizeof(program_mask));
	if (mode == MODE_REWIND && !rewind_start())
		worker_give_up(SYS_perf_event_open);
	if (mode == MODE_LOOP)
		arena_install();
}

void snapshot_take(void)
{
	context_save(serve);
}
