/* What `ebfuzz doctor` tries. Each check does the thing itself, since a version says little in a container. */
#pragma once

#include "errors.h"

typedef struct {
	const char *name;
	/* Returns whether the machine has it, with what was seen in `detail`. */
	bool (*passes)(GString *detail);
	bool is_essential; /* else ebfuzz works without it, though less well */
	const char *remedy;
} Check;

extern const Check doctor_checks[];
extern const size_t doctor_check_count;
