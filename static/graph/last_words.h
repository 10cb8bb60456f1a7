/* LLVM trusts its bitcode, and may crash on some that is damaged. This turns such a crash into an error. */
#pragma once

#include "errors.h"

typedef struct LastWords LastWords;

/* Until the result is freed, a crash prints this error and exits with status 2. One at a time. */
LastWords *last_words_new(const char *message);
void last_words_free(LastWords *words);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LastWords, last_words_free)
