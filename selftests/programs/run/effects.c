/*
 * Each word of the input names an effect. Each effect first checks that no earlier run has left it behind, and aborts
 * if one has.
 */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define WRITABLE (PROT_READ | PROT_WRITE)

/* Set up before the input is read, and so before the snapshot. */
static char *early_block, *early_map, early_stack[1 << 16];
static int early_file;

static volatile int handled;

static void globals(void)
{
	static volatile char zeroed[1 << 20], set[] = "a";
	static __thread volatile int own;

	for (size_t i = 0; i < sizeof(zeroed); i += PAGE)
		assert(zeroed[i]++ == 0);
	assert(set[0]++ == 'a' && own++ == 0 && !getenv("LEFT_BEHIND"));
	setenv("LEFT_BEHIND", "yes", 1);
}

static void written_by_kernel(void)
{
	static char pages[4 * PAGE];

	assert(pages[2 * PAGE] == 0 && pread(early_file, pages + 2 * PAGE, 4, 0) == 4);
}

static void rounding(void)
{
	assert(fegetround() == FE_TONEAREST && fesetround(FE_UPWARD) == 0);
}

static void heap(void)
{
	for (size_t i = 0, size = 16; i < 300; i++, size += size / 28 + 1) {
		volatile char *block = calloc(1, size);

		assert(block[0]++ == 0 && block[size - 1]++ == 0);
	}
	assert(early_block[0]++ == 'b');
	free(early_block);
}

static void map(void)
{
	void *const wanted = (void *)0x7e8000000000;
	volatile char *pages = mmap(wanted, 4 * PAGE, WRITABLE, ANONYMOUS, -1, 0);
	volatile char *file = mmap(NULL, PAGE, WRITABLE, MAP_PRIVATE, early_file, 0);

	assert(pages == wanted && pages[PAGE]++ == 0 && file[1]++ == 'E');
}

static void unmap(void)
{
	assert(early_map[0]++ == 'm' && munmap(early_map, PAGE) == 0);
}

static void protect(void)
{
	assert(early_map[0]++ == 'm' && mprotect(early_map, PAGE, PROT_NONE) == 0);
}

static void discard(void)
{
	assert(early_map[0] == 'm' && madvise(early_map, PAGE, MADV_DONTNEED) == 0);
}

static void remap(void)
{
	assert(early_map[0] == 'm' && mremap(early_map, PAGE, 64 * PAGE, MREMAP_MAYMOVE) != MAP_FAILED);
}

static void library(void)
{
	assert(!dlopen("libanl.so.1", RTLD_NOW | RTLD_NOLOAD) && dlopen("libanl.so.1", RTLD_NOW));
}

static void open_files(void)
{
	char magic[4];

	assert(open("/dev/null", O_RDONLY) == early_file + 1 && fopen("/dev/null", "w"));
	assert(read(early_file, magic, 4) == 4 && magic[1] == 'E');
}

static void close_files(void)
{
	assert(lseek(early_file, 1, SEEK_CUR) == 1 && dup2(early_file, STDIN_FILENO) == 0);
	assert(close(early_file) == 0 && fclose(stdout) == 0);
}

static void flag_files(void)
{
	assert(fcntl(early_file, F_GETFD) == 0 && fcntl(early_file, F_SETFD, FD_CLOEXEC) == 0);
}

static void at_exit(void)
{
	assert(handled++ == 0);
}

static void exit_handler(void)
{
	atexit(at_exit);
}

static void exit_early(void)
{
	exit(3);
}

static void exit_at_once(void)
{
	_exit(4);
}

static void on_signal(int number)
{
	handled = number;
}

static void handler(void)
{
	assert(signal(SIGUSR1, on_signal) == SIG_DFL && raise(SIGUSR1) == 0 && handled == SIGUSR1);
}

static void ignore(void)
{
	assert(signal(SIGPIPE, SIG_IGN) == SIG_DFL);
}

static void block(void)
{
	sigset_t all, before;

	sigfillset(&all);
	assert(sigprocmask(SIG_BLOCK, &all, &before) == 0 && !sigismember(&before, SIGUSR2));
}

static void pending(void)
{
	block();
	raise(SIGUSR2);
}

static void timer(void)
{
	assert(alarm(100) == 0);
}

static void *in_thread(void *unused)
{
	globals();
	return unused;
}

static void thread(void)
{
	pthread_t id;

	assert(pthread_create(&id, NULL, in_thread, NULL) == 0 && pthread_join(id, NULL) == 0);
}

static void child(void)
{
	int status;

	if (fork() == 0)
		_exit(7);
	assert(wait(&status) > 0 && WEXITSTATUS(status) == 7);
}

static void change_folder(void)
{
	assert(access("program", F_OK) == 0 && chdir("/dev") == 0 && fchdir(open("/", O_RDONLY)) == 0);
}

static void signal_stack(void)
{
	stack_t stack;

	assert(sigaltstack(NULL, &stack) == 0 && stack.ss_sp == early_stack);
}

static void limit(void)
{
	struct rlimit files;

	assert(getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur != 50);
	files.rlim_cur = 50;
	assert(setrlimit(RLIMIT_NOFILE, &files) == 0);
}

static void mask_files(void)
{
	assert(umask(0157) != 0137 && umask(0137) == 0157);
}

static void crash(void)
{
	abort();
}

#define EFFECT(name) { #name, name }

static const struct {
	const char *name;
	void (*apply)(void);
} effects[] = {
	EFFECT(globals),      EFFECT(written_by_kernel),
	EFFECT(rounding),     EFFECT(heap),
	EFFECT(map),	      EFFECT(unmap),
	EFFECT(protect),      EFFECT(discard),
	EFFECT(remap),	      EFFECT(library),
	EFFECT(open_files),   EFFECT(close_files),
	EFFECT(flag_files),   EFFECT(exit_handler),
	EFFECT(exit_early),   EFFECT(exit_at_once),
	EFFECT(handler),      EFFECT(ignore),
	EFFECT(block),	      EFFECT(pending),
	EFFECT(timer),	      EFFECT(mask_files),
	EFFECT(limit),	      EFFECT(change_folder),
	EFFECT(signal_stack),
#ifndef ALONE /* A program that forks has no dead ends. */
	EFFECT(thread),	      EFFECT(child),
#endif
};

/* GNU's commands begin like this. A snapshot before the last of these calls would leave every run to a fork. */
static void start_like_gnu(void)
{
	assert(statfs("/", &(struct statfs){ 0 }) == 0 && fcntl(STDIN_FILENO, F_GETFD) == 0);
	assert(getrusage(RUSAGE_SELF, &(struct rusage){ 0 }) == 0);
	assert(sigaltstack(&(stack_t){ .ss_sp = early_stack, .ss_size = sizeof(early_stack) }, NULL) == 0);
}

int main(int argc, char **argv)
{
	char input[256] = "";

	start_like_gnu();
	early_block = strdup("block");
	early_map = strcpy(mmap(NULL, PAGE, WRITABLE, ANONYMOUS, -1, 0), "map");
	early_file = open(argv[argc - 1], O_RDONLY);
	assert(read(STDIN_FILENO, input, sizeof(input) - 1) >= 0);
	for (const char *word = strtok(input, " "); word; word = strtok(NULL, " ")) {
		if (strcmp(word, "crash") == 0)
			crash(); /* @crash */
		for (size_t i = 0; i < sizeof(effects) / sizeof(effects[0]); i++)
			if (strcmp(word, effects[i].name) == 0)
				effects[i].apply();
	}
	return 0;
}
