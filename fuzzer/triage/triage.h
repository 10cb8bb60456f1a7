/* What becomes of a campaign's crashes: each new kind is replayed, matched, minimised and saved. */
#pragma once

#include "fuzzer/core/fuzzer.h"
#include "fuzzer/output/folder.h"
#include "verify.h"

typedef struct Triage Triage;

/* `started` is the campaign's time 0. */
Triage *triage_new(const Launch *launch, const Plan *plan, Fuzzer *fuzzer, Result *result, Folder *folder,
		   double started, GError **error);
void triage_free(Triage *triage);
Verifier *triage_verifier(const Triage *triage);

/* Updates the result and the folder. A crash of a known kind costs microseconds. `parent` may be NULL. */
bool triage_crash(Triage *triage, const Find *crash, const Testcase *parent, GError **error);

/* The same for an input that ran out of time. It does nothing unless a report is of a hang. */
bool triage_hang(Triage *triage, Input input, GError **error);

/* Replays an input in another way than the campaign runs it, and records what that confirms of one target. */
bool triage_retrial(Triage *triage, const Launch *launch, Verifier *verifier, Input input, size_t target,
		    GError **error);
