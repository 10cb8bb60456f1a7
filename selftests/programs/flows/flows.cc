// One fault, reached in the way that WAY names. Each way first takes a turn that looks like a dead end.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#define APART __attribute__((noinline))

static char input[8];
static std::jmp_buf recovery;

APART static void fault()
{
	volatile char *table = static_cast<char *>(std::malloc(4));

	if (std::memcmp(input, "BOOM", 4) == 0)
		table[input[4] & 7] = 1;
	std::free(const_cast<char *>(table));
}

APART static void give_up(bool by_throwing)
{
	if (by_throwing)
		throw 1;
	std::longjmp(recovery, 1);
}

void by_exception()
{
	try {
		give_up(true);
	} catch (int) {
		fault();
	}
}

void by_longjmp()
{
	if (setjmp(recovery) == 0)
		give_up(false);
	else
		fault();
}

void by_thread()
{
	std::thread worker([] { fault(); });

	std::puts("waiting");
	worker.join();
}

void by_fork()
{
	int status;

	if (fork() == 0) {
		std::puts("helping");
		_exit(0);
	}
	if (wait(&status) > 0 && status == 0)
		fault();
}

void by_signal()
{
	std::signal(SIGUSR1, [](int) { fault(); });
	std::raise(SIGUSR1);
}

void by_exit_handler()
{
	std::atexit(fault);
	std::exit(0);
}

void by_callback()
{
	char letters[] = "ba";

	std::qsort(letters, 2, 1, [](const void *, const void *) { return fault(), 0; });
}

void by_child()
{
	int status;

	if (fork() == 0) {
		fault();
		_exit(0);
	}
	if (wait(&status) > 0 && status != 0)
		std::exit(1);
}

// The reported frames are entered, unwound, and entered again.
APART static void fault_unless(bool gives_up, bool by_throwing)
{
	if (gives_up)
		give_up(by_throwing);
	fault();
}

void by_retry()
{
	for (volatile int attempt = 0; attempt < 3; attempt = attempt + 1) {
		try {
			if (setjmp(recovery) == 0)
				fault_unless(attempt < 2, attempt == 0);
		} catch (int) {
			std::puts("again");
		}
	}
}

void by_destructor()
{
	struct Guard {
		~Guard()
		{
			fault();
		}
	};

	try {
		Guard guard;
		give_up(true);
	} catch (int) {
	}
}

void by_pointer()
{
	static void (*volatile steps[])() = { [] { std::puts("first"); }, fault };

	for (auto step : steps)
		step();
}

void by_virtual_call()
{
	struct Step {
		virtual void take()
		{
			std::puts("first");
		}
	} first;
	struct Faulty : Step {
		void take() override
		{
			fault();
		}
	} second;
	Step *volatile steps[] = { &first, &second };

	for (Step *step : steps)
		step->take();
}

int main()
{
	if (std::fread(input, 1, sizeof(input), stdin) > 4)
		WAY();
}
