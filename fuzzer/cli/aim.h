/* From a config to a program and its resolved targets: the first half of run, plan, replay and scan. */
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
} Aim;

/* Takes `config`. Runs the analysers that it asks for. There are no targets if there was nothing to find. */
Aim *aim_new(Config *config, GError **error);
void aim_free(Aim *aim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aim, aim_free)
