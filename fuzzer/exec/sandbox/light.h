/*
 * The files of a light sandbox, for where no namespace can be made. It is a temporary folder, with a working folder
 * that links to the real one's files, and links through which the loader finds the patched libraries.
 */
#pragma once

#include "fuzzer/exec/launch.h"

/* The time of the links that stand for the working folder's files. It tells them from those that a run makes. */
#define MIRRORED_TIME 1

typedef struct {
	char *folder, *cwd, *executable;
	char **argv, **environment;
} Light;

/* Makes the empty folder. */
Light *light_new(GError **error);
/* Removes it. */
void light_free(Light *light);

/* With `patched`, the copies in its private folder will run. Takes `environment`. */
bool light_lay_out(Light *light, const Launch *launch, char **environment, bool patched, GError **error);

/* In the program's process: no network, and no signal to every process. Async-signal-safe. */
bool light_filter_calls(void);

/* What it does not keep the program from on this kernel, as a list in words. */
const char *light_gaps(void);
