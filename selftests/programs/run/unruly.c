/*
 * An input that starts with "bad" makes the program misbehave in the way that its first argument names. Each way is
 * bounded, in case the sandbox fails. An input that holds "FAULT" further on crashes.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#define MEGABYTE (1 << 20)
#define LONGEST_SECONDS 100
#define MOST_MEGABYTES 200
#define MOST_CHILDREN 50

static char junk[MEGABYTE];

static void spins(void)
{
	for (time_t start = time(NULL); time(NULL) < start + LONGEST_SECONDS;)
		continue;
}

static void sleeps(void)
{
	sleep(LONGEST_SECONDS);
}

static void ignores_signals(void)
{
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_IGN);
	spins();
}

static void stops(void)
{
	raise(SIGSTOP);
}

static void forks(void)
{
	for (int i = 0; i < MOST_CHILDREN; i++) {
		if (fork() == 0) {
			sleeps();
			_exit(0);
		}
	}
}

static void daemonises(void)
{
	if (daemon(0, 0) == 0)
		sleeps();
}

static void fills_memory(void)
{
	for (int i = 0; i < MOST_MEGABYTES; i++) {
		char *volatile block = malloc(MEGABYTE);

		if (block)
			memset(block, 1, MEGABYTE);
	}
}

static void fill(int descriptor)
{
	for (int i = 0; i < MOST_MEGABYTES && write(descriptor, junk, sizeof(junk)) > 0; i++)
		continue;
}

static void fills_disk(void)
{
	fill(creat("filler", 0600));
}

static void floods(void)
{
	fill(STDOUT_FILENO);
	fill(STDERR_FILENO);
}

static void closes_descriptors(void)
{
	for (int i = 0; i < FD_SETSIZE; i++)
		close(i);
}

static void scribbles_on_descriptors(void)
{
	for (int i = 0; i < FD_SETSIZE; i++)
		if (write(i, junk, 100) < 0)
			continue;
}

static void scribbles_on_shared_memory(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512], rights[5], *start, *end;

	while (fgets(line, sizeof(line), maps))
		if (sscanf(line, "%p-%p %4s", &start, &end, rights) == 3 && strcmp(rights, "rw-s") == 0)
			memcpy(start, junk, end - start < MEGABYTE ? end - start : MEGABYTE);
}

static void kills_its_parent(void)
{
	kill(getppid(), SIGKILL);
}

static void stops_its_parent(void)
{
	kill(getppid(), SIGSTOP);
}

/* The signals that ask ebfuzz to stop, to a process that began as its copy. */
static void signals_init(void)
{
	kill(1, SIGINT);
	kill(1, SIGTERM);
}

/* It never returns, or an input could also hold the target's fault, which would then rightly be called flaky. */
static void crashes_at_random(void)
{
	unsigned char coin;

	if (getrandom(&coin, 1, 0) == 1 && coin % 2)
		abort();
	exit(0);
}

#define WAY(name) { #name, name }

static const struct {
	const char *name;
	void (*misbehave)(void);
} ways[] = {
	WAY(spins),
	WAY(sleeps),
	WAY(ignores_signals),
	WAY(stops),
	WAY(forks),
	WAY(daemonises),
	WAY(fills_memory),
	WAY(fills_disk),
	WAY(floods),
	WAY(closes_descriptors),
	WAY(scribbles_on_descriptors),
	WAY(scribbles_on_shared_memory),
	WAY(kills_its_parent),
	WAY(stops_its_parent),
	WAY(signals_init),
	WAY(crashes_at_random),
};

int main(int argc, char **argv)
{
	char input[16] = "";

	memset(junk, 0xa5, sizeof(junk));
	if (read(STDIN_FILENO, input, sizeof(input)) < 0)
		return 1;
	for (size_t i = 0; argc > 1 && i < sizeof(ways) / sizeof(ways[0]); i++)
		if (strcmp(argv[1], ways[i].name) == 0 && memcmp(input, "bad", 3) == 0)
			ways[i].misbehave();
	if (memcmp(input + 3, "FAULT", 5) == 0)
		abort();
	return 0;
}
