/* What the two members of the driver's archive share. A program with a main() of its own gets only files.c. */
#pragma once

#include "harness.h"

__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

/* The runtime's. Without ebfuzz nothing calls a mutator. */
__attribute__((visibility("hidden"))) extern PlainMutator *ebfuzz_driver_mutate;

/* Runs each file and folder that the arguments name, or with none standard input. */
__attribute__((visibility("hidden"))) void ebfuzz_driver_run_all(TestOneInput *test_one, int argc, char **argv);
