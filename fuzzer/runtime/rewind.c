/* A worker that undoes each run and starts the next from the snapshot point, with no fork between. */
#include "runtime.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* si_code of a system call that was caught. Any other SIGSYS is the tracker's, at a dead end. */
#define CAUGHT_BY_FILTER 1
#define CAUGHT_BY_DISPATCH 2

static uint64_t mask_at_snapshot;
static SignalAction actions_at_snapshot[NSIG];
static uint64_t changed_actions;
static bool descriptors_disturbed;
static long umask_at_snapshot = -1;	  /* only while a run has changed it */
static char folder_at_snapshot[PATH_MAX]; /* the same; otherwise it is empty */
static RunOutcome last_outcome;

static void restore_signals(void)
{
	for (; changed_actions; changed_actions &= changed_actions - 1) {
		int signal = __builtin_ctzll(changed_actions) + 1;

		SYS(rt_sigaction, signal, &actions_at_snapshot[signal], NULL, sizeof(uint64_t));
	}
	SYS(rt_sigprocmask, SIG_SETMASK, &mask_at_snapshot, NULL, sizeof(mask_at_snapshot));
}

static void start_next_run(void)
{
	read_ahead_reset();
	run_end(last_outcome);
	if (!pages_restore())
		process_exit(EXIT_SUCCESS);
	mappings_restore();
	descriptors_restore(descriptors_disturbed);
	descriptors_disturbed = false;
	restore_signals();
	if (umask_at_snapshot >= 0)
		SYS(umask, umask_at_snapshot);
	umask_at_snapshot = -1;
	if (*folder_at_snapshot && SYS(chdir, folder_at_snapshot) < 0)
		process_exit(EXIT_SUCCESS);
	*folder_at_snapshot = '\0';
	worker_begin_next_run();
}

void rewind_end_run(RunOutcome outcome)
{
	last_outcome = outcome;
	context_switch(start_next_run);
}

static bool remember_action(long signal)
{
	if (signal < 1 || signal >= NSIG || signal == SIGSYS)
		return false;
	if (!(changed_actions & 1UL << (signal - 1)))
		SYS(rt_sigaction, signal, NULL, &actions_at_snapshot[signal], sizeof(uint64_t));
	changed_actions |= 1UL << (signal - 1);
	return true;
}

/* Notes what it will take to undo a call. False if nothing can. */
static bool prepare_undo(const Call *call)
{
	const long *a = call->arguments;

	switch (call->number) {
	case SYS_close:
	case SYS_fcntl:
		return descriptors_disturbed = true;
	case SYS_dup2:
	case SYS_dup3:
		descriptors_disturbed = true;
		return a[1] < FD_CHANNEL;
	case SYS_rt_sigaction:
		return !a[1] || remember_action(a[0]);
	case SYS_umask:
		if (umask_at_snapshot < 0)
			SYS(umask, umask_at_snapshot = SYS(umask, 0));
		return true;
	case SYS_chdir:
	case SYS_fchdir:
		return *folder_at_snapshot || SYS(getcwd, folder_at_snapshot, sizeof(folder_at_snapshot)) > 0;
	case SYS_sigaltstack:
		return !a[0];
	case SYS_prlimit64:
		return !a[2];
	default:
		return false;
	}
}

static void on_sigsys(__attribute__((unused)) int signal, siginfo_t *info, void *opaque)
{
	ucontext_t *context = opaque;

	if (info->si_code != CAUGHT_BY_FILTER && info->si_code != CAUGHT_BY_DISPATCH) {
		if (channel->running && run_was_lost())
			rewind_end_run(RUN_LOST);
		return;
	}

	Call call = call_caught(info, context);
	long result;
	if (info->si_code == CAUGHT_BY_DISPATCH) {
		read_ahead_stop();
		call_repeat(context, &call);
		return;
	}
	if (call.number == SYS_exit_group) {
		crashes_note_exit(W_EXITCODE((uint8_t)call.arguments[0], 0));
		rewind_end_run(RUN_FINISHED);
	}
	if (prepare_undo(&call))
		result = call_make(&call);
	else if (!mappings_emulate(&call, &result))
		worker_give_up(call.number);
	call_set_result(context, result);
}

/* Samples of faults inside system calls need a privilege that the program lacks, so ebfuzz opens the event. */
static int ask_for_page_faults(void)
{
	char message = MESSAGE_PAGE_FAULTS;
	_Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(int))] = { 0 };
	int descriptor;
	struct iovec data = { &message, 1 };
	long received;

	SYS(write, FD_CONTROL, &message, 1);
	do {
		struct msghdr answer = {
			.msg_iov = &data, .msg_iovlen = 1, .msg_control = rights, .msg_controllen = sizeof(rights)
		};

		received = SYS(recvmsg, FD_CONTROL, &answer);
	} while (received == -EINTR || (received == 1 && message != MESSAGE_PAGE_FAULTS));
	memcpy(&descriptor, rights + CMSG_LEN(0), sizeof(descriptor));
	return descriptor ? descriptor : -1;
}

bool rewind_start(void)
{
	int page_faults = ask_for_page_faults();
	bool watching = pages_watch(page_faults);

	SYS(close, page_faults);
	SYS(rt_sigprocmask, SIG_BLOCK, NULL, &mask_at_snapshot, sizeof(mask_at_snapshot));
	signal_handle(SIGSYS, on_sigsys, SA_NODEFER);
	read_ahead_reset();
	return watching && filter_install();
}
