/* The program built again with other flags, in the cache, from the compile commands that ebfuzz-cc recorded. */
#pragma once

#include "graph.h"

typedef struct Variant Variant;

/* Writes the script that builds it. `source` is where files are looked for that have moved since the build. */
Variant *variant_new(const Program *program, const char *source, const char *flags, GError **error);
/* Stops a build that is under way. The next one goes on from the files that it had compiled. */
void variant_free(Variant *variant);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Variant, variant_free)

/* Starts the build in the background. */
bool variant_start(Variant *variant, GError **error);

/* Whether it is built. If the build has failed, `error` is set. */
bool variant_is_ready(Variant *variant, GError **error);

/* Builds it, and waits for that. */
bool variant_build(Variant *variant, GError **error);

/* The same, but with a libFuzzer harness in one more C file, and into `output`. */
bool variant_build_with(Variant *variant, const char *harness, const char *output, GError **error);

const char *variant_path(const Variant *variant);
const char *variant_script(const Variant *variant);
const char *variant_flags(const Variant *variant);
