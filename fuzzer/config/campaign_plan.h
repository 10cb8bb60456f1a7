/* What a command works on: a config, its program and the resolved targets. */
#pragma once

#include "config.h"
#include "targets.h"

#include <sys/types.h>

typedef struct {
	Config *config;
	pid_t pid; /* of the service to attach to, or 0 */
	Program *program;
	Graph *graph;
	Findings *findings;
	GPtrArray *targets; /* Target; reports first */
	Program *base;	    /* the program before a change, or NULL */
	json_t *needs;	    /* how its program differs from the user's command, as in result.json; never NULL */
} Plan;

/* A harness that ebfuzz has drafted has a function of this name. */
#define DRAFT_MARKER "ebfuzz_drafted_harness"
