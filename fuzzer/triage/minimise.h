#pragma once

#include "fuzzer/structure/mender.h"

typedef bool (*InputTest)(Input input, void *context);

/* The shortest form of `input` that passes `test`, as far as can be found by `deadline`. */
GBytes *minimise(Input input, InputTest test, void *context, double deadline);

/* The same, by those cuts alone after which the mender has something to put right. */
GBytes *minimise_mending(Input input, Mender *mender, InputTest test, void *context, double deadline);

/* The same for an input of several connections, of which it drops whole ones and never the last. */
GBytes *minimise_connections(Input input, InputTest test, void *context, double deadline);
