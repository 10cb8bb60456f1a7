/* The source of a libFuzzer harness for one public function. */
#pragma once

#include "prototypes.h"

/* For the program's own files, so that a draft can take the place of their entry. */
#define DRAFT_FLAGS "-O1 -fsanitize=address -Dmain=replaced_main -DLLVMFuzzerTestOneInput=replaced_harness"

/*
 * NULL unless the input can be given to the function as a buffer, a string or a file, or to another that makes an
 * object for it.
 */
char *draft_harness(const Prototype *function, GHashTable *prototypes);
