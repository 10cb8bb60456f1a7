/* Blocks every signal that can be blocked. Inputs that start with 'n' cannot crash, and differ only after that. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
	int first = getchar();
	sigset_t all;

	sigfillset(&all);
	sigdelset(&all, SIGABRT);
	sigprocmask(SIG_BLOCK, &all, NULL);
	signal(SIGSYS, SIG_IGN);
	if (first != 'n')
		abort();
	if (getchar() == 'a')
		puts("one way");
	else
		perror("another");
	return 0;
}
