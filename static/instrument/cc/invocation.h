/* What a compiler's command line asks for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	GPtrArray *arguments; /* for clang: the user's, less those that ebfuzz cannot work with */
	GString *recorded;    /* those that decide how the source parses, each ended by COMMAND_SEPARATOR */
	bool preprocesses;    /* C or C++ */
	bool compiles;	      /* C or C++ to machine code */
	bool links;
	bool wants_driver; /* links an executable with -fsanitize=fuzzer */
} Invocation;

Invocation invocation_read(const GPtrArray *arguments);
void invocation_clear(Invocation *invocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)
