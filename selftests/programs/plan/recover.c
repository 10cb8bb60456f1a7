/*
 * The report is fail < parse < run. With no macro, a run that takes the detour is lost. Each macro gives it a way back.
 * Tests name a line by the word after its @. Also compiles as C++.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef STD_THREAD
#include <thread>
#endif

static jmp_buf again;

void fail(void)
{
	abort(); /* @site */
}

void detour(void)
{
#if defined(LONGJMP)
	longjmp(again, 1);
#elif defined(EXCEPTION)
	throw 1;
#endif
}

void parse(void)
{
	if (getchar() == 'x')
		fail(); /* @parse */
	else
		detour(); /* @detour */
}

void run(void)
{
	parse(); /* @run */
}

void *thread(void *unused)
{
	run();
	return unused;
}

void handler(int number)
{
	run();
}

int compare(const void *a, const void *b)
{
	run();
	return 0;
}

int main(void)
{
#if defined(LOOP)
	while (!feof(stdin))
		run();
#elif defined(LONGJMP)
	setjmp(again);
	run();
#elif defined(EXCEPTION)
	try {
		run();
	} catch (int) {
		run();
	}
#elif defined(ATEXIT)
	atexit(run);
	run();
#elif defined(SIGNAL)
	signal(SIGALRM, handler);
	run();
#elif defined(THREAD)
	pthread_t id;
	pthread_create(&id, NULL, thread, NULL);
	run();
	pthread_join(id, NULL);
#elif defined(STD_THREAD)
	std::thread other(run);
	run();
	other.join();
#elif defined(FORK)
	fork();
	run();
	wait(NULL);
#elif defined(CALLBACK)
	char items[] = "abc";
	qsort(items, 3, 1, compare);
#elif defined(TWICE)
	run();
	run(); /* @last */
#else
	run();
#endif
	return 0;
}
