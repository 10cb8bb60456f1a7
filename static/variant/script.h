/* The shell script that builds a variant in its own folder. */
#pragma once

#include "graph.h"

/* With no arguments the script makes `output`. Given a harness and a path, it links the two into that path. */
char *variant_script_text(const Program *program, const char *source, const char *flags, const char *output,
			  GError **error);
