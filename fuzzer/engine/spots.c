#include "spots.h"

Spots spots_for(size_t input_length)
{
	return (Spots){ .piece_length = (input_length + MAX_SPOTS - 1) / MAX_SPOTS };
}

void spots_add(Spots *spots, size_t start)
{
	size_t piece = start / spots->piece_length;

	spots->is_spot[piece / 64] |= 1ULL << piece % 64;
	spots->count++;
}

size_t spots_pick(const Spots *spots, Rng *rng)
{
	if (!spots->count)
		return SIZE_MAX;

	size_t skipped = rng_below(rng, spots->count), word = 0;
	while (skipped >= (size_t)__builtin_popcountll(spots->is_spot[word]))
		skipped -= __builtin_popcountll(spots->is_spot[word++]);

	uint64_t bits = spots->is_spot[word];
	for (; skipped; skipped--)
		bits &= bits - 1;
	return (word * 64 + __builtin_ctzll(bits)) * spots->piece_length + rng_below(rng, spots->piece_length);
}
