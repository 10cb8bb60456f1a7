/* The first process of a sandbox, which ends with all of it. As pid 1 the program's abort() would turn into SIGSEGV. */
#pragma once

#include "light.h"
#include "mounts.h"

typedef struct {
	int from, to;
} Redirection;

typedef struct {
	const Launch *launch;
	const Mounts *mounts; /* one of these two is NULL */
	const Light *light;
	char **environment;
	int folder; /* the sandbox's own, as a detached mount */
	int socket; /* init waits for a byte on this, sends its /proc, and sends an InitFailure or closes it */
	Redirection redirections[8];
	unsigned redirection_count;
} InitPlan;

typedef struct {
	int cause; /* errno */
	char action[32], object[512];
} InitFailure;

/* Added to a signal's number for init's exit status. */
#define INIT_SIGNALLED 128

/* Runs in the clone of a process with threads, so it is async-signal-safe. Exits as the program did. */
G_GNUC_NORETURN void init_main(const InitPlan *plan);
