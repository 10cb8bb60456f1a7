/* NAME.options, which OSS-Fuzz keeps beside a fuzzer. */
#pragma once

#include "config.h"

/* Takes its dictionary, its longest input and its sanitizers' options, where the config does not say otherwise. */
bool config_add_oss_fuzz_options(Config *config, GError **error);
