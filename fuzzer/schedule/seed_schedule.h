/* Which seed to fuzz next, and for how long. Pure functions of the seeds and the time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
	double score;	  /* by target states, from 0 to 1 */
	double distance;  /* negative if it has none */
	double pull;	  /* see frontier.h */
	double spent;	  /* seconds */
	double slowness;  /* how many times slower than most its mutants run; at least 1 */
	bool leads;	  /* no seed has a better score for one of the targets */
	bool is_near;	  /* it is the best seed for some code or value at the targets */
	bool is_deepest;  /* it comes nearest to exhausting the stack for a target, and is slow by right */
	bool is_favoured; /* it is the best seed for some code anywhere */
} Seed;

typedef struct {
	unsigned turn;
	double temperature; /* see annealing_temperature() */
	bool uses_score, uses_distance;
	bool is_wide; /* the campaign has stalled or is exploring, so the leaders get less of the time */
} SeedPolicy;

typedef struct {
	size_t index;
	double seconds;
} SeedTurn;

/* `count` is at least 1. */
SeedTurn seed_next(const Seed *seeds, size_t count, const SeedPolicy *policy);

/* AFLGo's: 1 at the start, when distance does not count, and 1/20 when exploitation begins. */
double annealing_temperature(double seconds, double budget);

/* AFLGo's factor on energy, from 1/32 to 32, for a distance from 0 (the nearest seed's) to 1 (the furthest's). */
double annealing_factor(double distance, double temperature);
