/* The parts of an input that are most worth changing: some of the equal pieces that it is cut into. */
#pragma once

#include "rng.h"

#include <stddef.h>

#define MAX_SPOTS 512

typedef struct {
	uint32_t piece_length, count;
	uint64_t is_spot[MAX_SPOTS / 64]; /* a bit for each piece */
} Spots;

/* None yet. */
Spots spots_for(size_t input_length);

/* The piece that starts here, which is not one yet. */
void spots_add(Spots *spots, size_t start);

/* A position in one of them, or SIZE_MAX if there is none. */
size_t spots_pick(const Spots *spots, Rng *rng);
