#pragma once

#include "report.h"

/* Tells crashes apart by their kind and addresses, at once and with no symbols. */
typedef struct {
	uint64_t hash;
	FaultKind kind;
} Signature;

/* Of the last fault in a program's output, or of all its leaks. */
Signature signature_of(const GString *output);
