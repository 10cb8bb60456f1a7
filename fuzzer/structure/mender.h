/* Has the stages keep the lengths and checksums right in an input that is not in the corpus, while it is edited. */
#pragma once

#include "fuzzer/core/fuzzer.h"

typedef struct {
	Fuzzer *fuzzer;
	Testcase testcase; /* stands for the input */
	unsigned drafts;
} Mender;

/* It knows what the stages have learnt of `parent`, which may be NULL. */
Mender mender_new(Fuzzer *fuzzer, const Testcase *parent);
void mender_clear(Mender *mender);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mender, mender_clear)

/* Mends a draft that is `before` with one edit. Returns whether that has changed it. */
bool mender_mend(Mender *mender, Input before, Draft *draft);

/* Each Length of an input that is the last `before`, or one edit from it. NULL if there is none. */
GArray *mender_lengths(const Mender *mender, Input input);
