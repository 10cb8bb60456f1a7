#include "seed_schedule.h"

#include <glib.h>
#include <math.h>

/* Seconds for a seed of energy 1, and the limits for any: long enough to fill batches, short enough to follow news. */
#define USUAL_TURN 0.008
#define SHORTEST_TURN 0.004
#define LONGEST_TURN 0.04

/* Exploitation begins after this share of the budget, and after this many seconds at the latest. */
#define EXPLORING_SHARE 0.25
#define LONGEST_EXPLORING 600.0

/* A seed with a full score has this many times the energy of one with none. */
#define SCORE_FACTOR 4.0

/* How much more of the time a seed gets than one that is the best at nothing. */
#define FAVOURED_WEIGHT 8.0
#define NEAR_WEIGHT 4.0
#define DEEPEST_WEIGHT 32.0

/* Distances are sorted into this many levels, so that a pick needs no power function for each seed. */
#define DISTANCE_LEVELS 64

/*
 * Lanes take turns, so that a handful of promising seeds is not drowned by thousands of others. While there is a
 * frontier, its lane has every other turn.
 */
typedef enum {
	LANE_LEADERS,
	LANE_NEAR,
	LANE_ALL,
	LANE_FRONTIER,
} Lane;

static const Lane usual_lanes[] = { LANE_LEADERS, LANE_NEAR, LANE_ALL };
static const Lane wide_lanes[] = { LANE_LEADERS, LANE_ALL, LANE_NEAR, LANE_ALL };

typedef struct {
	double nearest, levels_per_unit;
	double factors[DISTANCE_LEVELS + 1];
} DistanceScale;

double annealing_temperature(double seconds, double budget)
{
	return pow(20, -seconds / MIN(budget * EXPLORING_SHARE, LONGEST_EXPLORING));
}

double annealing_factor(double distance, double temperature)
{
	double power = (1 - distance) * (1 - temperature) + temperature / 2;

	return exp2(10 * (power - 0.5));
}

static void scale_distances(DistanceScale *scale, const Seed *seeds, size_t count, const SeedPolicy *policy)
{
	double nearest = INFINITY, furthest = 0;

	for (size_t i = 0; i < count; i++) {
		if (seeds[i].distance >= 0) {
			nearest = MIN(nearest, seeds[i].distance);
			furthest = MAX(furthest, seeds[i].distance);
		}
	}

	bool differ = policy->uses_distance && furthest > nearest;
	scale->nearest = differ ? nearest : 0;
	scale->levels_per_unit = differ ? DISTANCE_LEVELS / (furthest - nearest) : 0;
	for (unsigned i = 0; i <= DISTANCE_LEVELS; i++)
		scale->factors[i] = differ ? annealing_factor((double)i / DISTANCE_LEVELS, policy->temperature) : 1;
}

static double energy_of(const Seed *seed, const DistanceScale *scale, const SeedPolicy *policy)
{
	size_t level = seed->distance < 0 ? DISTANCE_LEVELS
					  : (size_t)((seed->distance - scale->nearest) * scale->levels_per_unit);

	return scale->factors[level] * (policy->uses_score ? 1 + (SCORE_FACTOR - 1) * seed->score : 1);
}

static double weight_of(const Seed *seed, Lane lane)
{
	double weight = seed->is_favoured || seed->is_near ? FAVOURED_WEIGHT : 1;

	if (lane == LANE_FRONTIER)
		weight *= seed->pull;
	if (seed->is_near && lane == LANE_LEADERS)
		weight *= NEAR_WEIGHT;
	return seed->is_deepest && lane == LANE_NEAR ? weight * DEEPEST_WEIGHT : weight / seed->slowness;
}

static bool is_in_lane(const Seed *seed, Lane lane)
{
	switch (lane) {
	case LANE_LEADERS:
		return seed->leads;
	case LANE_NEAR:
		return seed->is_near;
	case LANE_FRONTIER:
		return seed->pull > 0;
	default:
		return true;
	}
}

/* The seed of a lane that is furthest behind its share of the time, or `count` if the lane is empty. */
static size_t most_owed(const Seed *seeds, size_t count, Lane lane, const DistanceScale *scale,
			const SeedPolicy *policy)
{
	size_t best = count;
	double most = 0;

	for (size_t i = 0; i < count; i++) {
		const Seed *seed = &seeds[i];

		if (!is_in_lane(seed, lane))
			continue;

		double energy = lane == LANE_FRONTIER ? 1 : energy_of(seed, scale, policy);
		double owed = weight_of(seed, lane) * energy / (seed->spent + USUAL_TURN);
		if (owed >= most) {
			most = owed;
			best = i;
		}
	}
	return best;
}

SeedTurn seed_next(const Seed *seeds, size_t count, const SeedPolicy *policy)
{
	unsigned round = policy->turn / 2;
	Lane lane = policy->is_wide ? wide_lanes[round % G_N_ELEMENTS(wide_lanes)]
				    : usual_lanes[round % G_N_ELEMENTS(usual_lanes)];
	DistanceScale scale;

	scale_distances(&scale, seeds, count, policy);

	size_t index = policy->turn % 2 ? most_owed(seeds, count, LANE_FRONTIER, &scale, policy) : count;
	if (index < count)
		return (SeedTurn){ index, USUAL_TURN };
	index = most_owed(seeds, count, policy->uses_score ? lane : LANE_ALL, &scale, policy);
	if (index == count)
		index = most_owed(seeds, count, LANE_ALL, &scale, policy);

	double seconds = USUAL_TURN * sqrt(energy_of(&seeds[index], &scale, policy));
	return (SeedTurn){ index, CLAMP(seconds, SHORTEST_TURN, LONGEST_TURN) };
}
