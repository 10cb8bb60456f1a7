/* What is known of the C and C++ runtime libraries. Unlike other libraries, they call back only as described here. */
#pragma once

#include "builder.h"

/* A function that is handed code to run. */
struct Callback {
	const char *name;
	unsigned argument;
	const char *signature; /* of the call that it makes, or NULL if there are several */
	bool any_time;	       /* the call comes later, and not before this function returns or its thread ends */
	bool in_structure;     /* the argument points to the function pointers */
};

/* NULL if the function takes no callback. */
const Callback *runtime_callback(const char *name);

/* Whether the symbol is one of libc, libm, the C++ library, the compiler or a sanitizer. */
bool runtime_defines(const char *name);

/* Whether the runtime calls a program's function of this name in place of its own, as with malloc. */
bool runtime_is_replaceable(const char *name);

/* Whether a function of the runtime may call the program's override of a virtual function of the C++ library. */
bool runtime_calls_overrides(const char *name);

/* Whether a function, named as in the graph, may be such an override. */
bool runtime_is_override(const char *function);

bool runtime_switches_contexts(const char *name);
