/* One fault, in a program with the habit that its first argument names. The second is the input's path. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char input[16];

static void parse(void)
{
	volatile char *table = malloc(4);

	if (memcmp(input, "BOOM", 4) == 0)
		table[input[4] & 7] = 1;
	free((char *)table);
}

static void reads(const char *path)
{
	int file = open(path, O_RDONLY);

	if (read(file, input, sizeof(input)) < 0)
		exit(1);
	close(file);
}

static void maps(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && status.st_size >= 5)
		memcpy(input, mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0), 5);
}

static void reads_the_end(const char *path)
{
	FILE *file = fopen(path, "rb");

	if (fseek(file, -5, SEEK_END) != 0 || fread(input, 1, 5, file) != 5)
		exit(1);
}

static void reopens_stdin(const char *path)
{
	if (!freopen(path, "rb", stdin) || !fread(input, 1, sizeof(input), stdin))
		exit(1);
}

static void resolves_the_path(const char *path)
{
	reads(realpath(path, (char[4096]){ 0 }));
}

static void overwrites_it(const char *path)
{
	reads(path);
	dprintf(open(path, O_WRONLY | O_TRUNC), "something else, and longer");
}

static void removes_it(const char *path)
{
	reads(path);
	unlink(path);
}

/* As a compressor does. */
static void refuses_to_replace_its_output(const char *path)
{
	char output[4096];

	snprintf(output, sizeof(output), "%s.out", path);
	if (open(output, O_WRONLY | O_CREAT | O_EXCL, 0600) < 0)
		exit(1);
	reads(path);
}

static void *rest(void *unused)
{
	pause();
	return unused;
}

static void starts_a_thread_first(const char *path)
{
	pthread_create(&(pthread_t){ 0 }, NULL, rest, NULL);
	reads(path);
}

static void works_in_a_child(const char *path)
{
	int status;

	if (fork() != 0)
		exit(wait(&status) < 0 || status != 0);
	reads(path);
}

static void blocks_signals_first(const char *path)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	reads(path);
}

static void closes_descriptors_first(const char *path)
{
	closefrom(3);
	reads(path);
}

static void silences_stderr(const char *path)
{
	dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
	reads(path);
}

static void runs_a_command(const char *path)
{
	reads(path);
	if (system("true") != 0)
		exit(1);
}

#define HABIT(name) { #name, name }

static const struct {
	const char *name;
	void (*load)(const char *path);
} habits[] = {
	HABIT(reads),
	HABIT(maps),
	HABIT(reads_the_end),
	HABIT(reopens_stdin),
	HABIT(resolves_the_path),
	HABIT(overwrites_it),
	HABIT(removes_it),
	HABIT(refuses_to_replace_its_output),
	HABIT(starts_a_thread_first),
	HABIT(works_in_a_child),
	HABIT(blocks_signals_first),
	HABIT(closes_descriptors_first),
	HABIT(silences_stderr),
	HABIT(runs_a_command),
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < sizeof(habits) / sizeof(habits[0]); i++)
		if (strcmp(argv[1], habits[i].name) == 0)
			habits[i].load(argv[2]);
	parse();
	return 0;
}
