/* Random numbers for the hot loop: a Weyl sequence, folded by one wide multiplication. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
	uint64_t state;
} Rng;

static inline uint64_t rng_next(Rng *rng)
{
	rng->state += 0x9e3779b97f4a7c15;

	__uint128_t product = (__uint128_t)rng->state * (rng->state ^ 0xe7037ed1a0b428db);
	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* 0 if `limit` is. */
static inline size_t rng_below(Rng *rng, size_t limit)
{
	return (__uint128_t)rng_next(rng) * limit >> 64;
}

static inline bool rng_one_in(Rng *rng, size_t count)
{
	return rng_below(rng, count) == 0;
}

/* From 1 to `limit`, which is at least 1, with each power of two about as likely as the next. */
static inline size_t rng_size(Rng *rng, size_t limit)
{
	size_t scale = (size_t)1 << rng_below(rng, 65 - __builtin_clzll(limit));

	return 1 + rng_below(rng, scale < limit ? scale : limit);
}

#define RNG_PICK(rng, array) ((array)[rng_below(rng, sizeof(array) / sizeof((array)[0]))])
