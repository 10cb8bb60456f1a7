#include "last_words.h"

#include <llvm-c/ErrorHandling.h>
#include <signal.h>
#include <unistd.h>

#define ERROR_STATUS 2

/* Bytes. The handler needs its own, since the crash may be a recursion without end. */
#define STACK_SIZE (1 << 16)

static const int crashes[] = { SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP };

struct LastWords {
	struct sigaction earlier_actions[G_N_ELEMENTS(crashes)];
	stack_t earlier_stack;
	char stack[STACK_SIZE];
};

static char *line;

static void on_crash(G_GNUC_UNUSED int number)
{
	G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, line, strlen(line));

	_exit(ERROR_STATUS);
}

static void on_fatal_error(G_GNUC_UNUSED const char *reason)
{
	on_crash(0);
}

LastWords *last_words_new(const char *message)
{
	const struct sigaction action = { .sa_handler = on_crash, .sa_flags = SA_ONSTACK };
	g_autofree char *safe = printable(message);
	LastWords *words = g_new(LastWords, 1);

	line = g_strdup_printf("ebfuzz: error: %s\n", safe);
	sigaltstack(&(stack_t){ .ss_sp = words->stack, .ss_size = sizeof(words->stack) }, &words->earlier_stack);
	for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
		sigaction(crashes[i], &action, &words->earlier_actions[i]);
	LLVMInstallFatalErrorHandler(on_fatal_error);
	return words;
}

void last_words_free(LastWords *words)
{
	LLVMResetFatalErrorHandler();
	for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
		sigaction(crashes[i], &words->earlier_actions[i], NULL);
	sigaltstack(&words->earlier_stack, NULL);
	g_clear_pointer(&line, g_free);
	g_free(words);
}
