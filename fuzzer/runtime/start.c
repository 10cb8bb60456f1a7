/* The ways into the runtime: as the first constructor, before main, and from the harness driver. */
#include "runtime.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef int Main(int argc, char **argv, char **environment);
typedef int StartMain(Main *main, int argc, char **argv, void *init, void *fini, void *loader_fini, void *stack_end);

EXPORTED StartMain __libc_start_main;
EXPORTED void ebfuzz_harness_v1(TestOneInput *test_one);
void __msan_unpoison(const volatile void *memory, size_t size) __attribute__((weak));

/* False in a replay, and in the programs that the program starts. */
static bool served;
static Main *program_main;

const char *sandbox_folder;

/* Runs before any patched code. A process that is not served may still run such code, so it gets scratch memory. */
__attribute__((constructor)) static void map_channel(void)
{
	const int access = PROT_READ | PROT_WRITE;

	served = SYS(lseek, FD_CHANNEL, 0, SEEK_END) == sizeof(*channel);
	if (SYS(mmap, channel, sizeof(*channel), access,
		MAP_FIXED_NOREPLACE | (served ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE),
		served ? FD_CHANNEL : -1) != (long)channel) {
		static const char message[] = "ebfuzz's runtime cannot map its memory at 0x70000000\n";

		SYS(write, 2, message, sizeof(message) - 1);
		process_exit(EXIT_FAILURE);
	}
	hooks_install();
	if (!served || channel->hosts_tracker)
		probes_install();
	if (!served)
		return;
	batch_attach(channel->hosts_tracker ? &channel->execution
					    : (void *)SYS(mmap, NULL, PAGE, access, MAP_SHARED, FD_EXECUTION));
	SYS(close_range, FD_CHANNEL, FD_EXECUTION);
	SYS(fcntl, FD_CONTROL, F_SETFD, FD_CLOEXEC);
	SYS(fcntl, FD_INPUT, F_SETFD, FD_CLOEXEC);
	if (channel->snapshot_point == SNAPSHOT_BEFORE_LIBRARIES)
		snapshot_take();
}

/* A sanitizer sets up each size class on first use, which every rewound run would otherwise pay for. */
static void warm_allocator(void)
{
	for (size_t size = 1; size < LARGEST_SIZE_CLASS && channel->warms_allocator; size += size / 8 + 8) {
		void *volatile block = malloc(size);

		free(block);
	}
}

static int main_with_snapshot(int argc, char **argv, char **environment)
{
	warm_allocator();
	snapshot_take_late();
	/* A tail call, so that crash reports show the stack that the program has by itself. */
	__attribute__((musttail)) return program_main(argc, argv, environment);
}

int __libc_start_main(Main *main, int argc, char **argv, void *init, void *fini, void *loader_fini, void *stack_end)
{
	StartMain *start = (StartMain *)dlsym(RTLD_NEXT, "__libc_start_main");

	program_main = main;
	wrapped_find_all();
	sandbox_folder = getenv(FOLDER_VARIABLE) ?: CHANNEL_FOLDER;
	crashes_catch(served);
	cost_watch_heap();
	sampling_install();
	if (channel->hosts_tracker)
		probes_watch_forks();
	if (served && channel->snapshot_point == SNAPSHOT_BEFORE_CONSTRUCTORS)
		snapshot_take();

	bool waits_for_input = served && !channel->is_harness && channel->snapshot_point == SNAPSHOT_LATE;
	return start(waits_for_input ? main_with_snapshot : main, argc, argv, init, fini, loader_fini, stack_end);
}

void mark_initialised(const void *memory, size_t size)
{
	if (__msan_unpoison)
		__msan_unpoison(memory, size);
}

/* A block of exactly the input's size, so that a sanitizer sees any access past it. */
static void call_harness(TestOneInput *test_one)
{
	InputSlice input = run_input();
	uint8_t *copy = malloc(input.length);

	memcpy(copy, channel->input_bytes + input.offset, input.length);
	mark_initialised(copy, input.length);
	if (channel->order.wanted)
		order_fill(copy, input.length);
	else if (test_one(copy, input.length) == HARNESS_REJECTS)
		channel->rejected = true;
	free(copy);
}

/* Returns only in a process that is not served, where the driver then reads its files. */
void ebfuzz_harness_v1(TestOneInput *test_one)
{
	if (!served)
		return;
	warm_allocator();
	/* After an earlier snapshot, this keeps the harness's set-up out of the run's feedback. */
	if (channel->snapshot_point == SNAPSHOT_LATE)
		snapshot_take();
	else
		run_begin(worker_mode());
	for (;;) {
		call_harness(test_one);
		if (worker_mode() == MODE_REWIND)
			rewind_end_run(RUN_FINISHED);
		if (worker_mode() == MODE_FORK && channel->checks_leaks)
			exit(EXIT_SUCCESS);
		if (worker_mode() == MODE_FORK)
			process_exit(EXIT_SUCCESS);
		run_end(RUN_FINISHED);
		worker_begin_next_run();
	}
}
