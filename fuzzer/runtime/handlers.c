/*
 * Sees the crashes of a program that catches fatal signals itself, which would hide them from a sanitizer too. Its
 * handler runs behind one of the runtime's, which prints a report first. The report is taken back if the program
 * recovers, by returning to the fault or with a longjmp, as one does that uses faults on purpose.
 */
#include "runtime.h"

#include <setjmp.h>

/* A run that has recovered this often does so by design, and reports would only slow it down. */
#define MAX_RECOVERIES 4

#define NO_REPORT (-1)

typedef int Sigaction(int number, const struct sigaction *action, struct sigaction *old);
typedef sighandler_t Signal(int number, sighandler_t handler);
typedef void Jump(struct __jmp_buf_tag *place, int value);

static struct sigaction programs_actions[NSIG];
static long report_start = NO_REPORT; /* of the report that may yet be taken back */
static unsigned recoveries;

static int real_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	return ((Sigaction *)wrapped_original(WRAPPED_SIGACTION))(number, action, old);
}

void handlers_forget_faults(void)
{
	report_start = NO_REPORT;
	recoveries = 0;
}

static void recover(void)
{
	if (report_start == NO_REPORT)
		return;
	crash_take_back(report_start);
	report_start = NO_REPORT;
	recoveries++;
}

static void on_caught_signal(int number, siginfo_t *info, void *context);

static bool is_still_caught(int number)
{
	struct sigaction now;

	return real_sigaction(number, NULL, &now) == 0 && now.sa_sigaction == on_caught_signal;
}

/* A signal that was sent is no fault, unless abort() sent it. That ends the process even if the handler returns. */
static void on_caught_signal(int number, siginfo_t *info, void *context)
{
	const struct sigaction action = programs_actions[number];
	bool is_fault = number == SIGABRT ? info->si_code == SI_TKILL : info->si_code > 0;

	if (is_fault && report_start == NO_REPORT && recoveries < MAX_RECOVERIES)
		report_start = crash_report(number, info, context);
	if (action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(number, info, context);
	else
		action.sa_handler(number);
	if (number != SIGABRT && is_still_caught(number))
		recover();
}

static bool is_handler(sighandler_t handler)
{
	return handler != SIG_DFL && handler != SIG_IGN && handler != SIG_ERR;
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	if (!crashes_are_caught(number))
		return real_sigaction(number, action, old);

	const struct sigaction before = programs_actions[number];
	struct sigaction wrapped = action ? *action : before;
	if (action && is_handler(action->sa_handler)) {
		stack_load_unwinder();
		programs_actions[number] = *action;
		wrapped.sa_sigaction = on_caught_signal;
		wrapped.sa_flags |= SA_SIGINFO | SA_ONSTACK;
	}

	int result = real_sigaction(number, action ? &wrapped : NULL, old);
	if (result == 0 && old && old->sa_sigaction == on_caught_signal)
		*old = before;
	return result;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags, Wrapped function)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags }, old;

	if (!crashes_are_caught(number))
		return ((Signal *)wrapped_original(function))(number, handler);
	return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
	return set_handler(number, handler, SA_RESTART, WRAPPED_SIGNAL);
}

/* glibc's headers call this for signal() in strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
	return set_handler(number, handler, (int)SA_RESETHAND | SA_NODEFER, WRAPPED_SYSV_SIGNAL);
}

#define RECOVERING_JUMP(name, function)                                       \
	EXPORTED NORETURN void name(struct __jmp_buf_tag place[1], int value) \
	{                                                                     \
		recover();                                                    \
		((Jump *)wrapped_original(function))(place, value);           \
		__builtin_unreachable();                                      \
	}

EXPORTED NORETURN void __longjmp_chk(struct __jmp_buf_tag place[1], int value);

RECOVERING_JUMP(longjmp, WRAPPED_LONGJMP)
RECOVERING_JUMP(_longjmp, WRAPPED_BSD_LONGJMP)
RECOVERING_JUMP(siglongjmp, WRAPPED_SIGLONGJMP)
RECOVERING_JUMP(__longjmp_chk, WRAPPED_CHECKED_LONGJMP)
