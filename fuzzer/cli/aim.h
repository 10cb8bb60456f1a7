/* From a config to a program and its resolved targets: the first half of run, plan, replay and scan. */
#pragma once

#include "fuzzer/aim.h"

/* Takes `config`. Runs the analysers that it asks for. There are no targets if there was nothing to find. */
Aim *aim_new(Config *config, GError **error);
void aim_free(Aim *aim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aim, aim_free)
