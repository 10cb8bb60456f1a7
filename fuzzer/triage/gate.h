/* Tells the crashes that a change has brought about from those that its base has too. */
#pragma once

#include "verify.h"

typedef struct Gate Gate;

/* `verifier` is the changed program's. All is borrowed. */
Gate *gate_new(const Launch *launch, const Plan *plan, Verifier *verifier, GError **error);
void gate_free(Gate *gate);

/* Whether the input crashes the changed program every time, and never the base. False if it sets `error`. */
bool gate_is_new(Gate *gate, Input input, GError **error);
