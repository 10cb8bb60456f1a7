/* Measures operands. Each hook has two maxima, and fuzzer/feedback/value_profile.c chooses the hooks. */
#include "hooks.h"

/* For each magnitude, the largest value that has no higher one; and for each width in bytes, the mask of its bits. */
static uint64_t largest_of[UINT8_MAX + 1], masks[16];

__attribute__((constructor)) static void fill_tables(void)
{
	for (unsigned size = 0; size <= UINT8_MAX; size++) {
		unsigned next = size + 1;

		largest_of[size] = size < 2			  ? size
				   : size < magnitude(UINT64_MAX) ? ((2UL + next % 2) << (next / 2 - 1)) - 1
								  : UINT64_MAX;
	}
	for (unsigned width = 1; width <= sizeof(uint64_t); width++)
		masks[width] = UINT64_MAX >> (64 - 8 * width);
}

static uint64_t operand(const HookCall *call, uint64_t value)
{
	return value & masks[call->tag % 16];
}

/* Whether UINT8_MAX less the value's magnitude is above a maximum. */
static bool is_smallest(uint64_t value, const uint8_t *maximum)
{
	return *maximum < UINT8_MAX && value <= largest_of[UINT8_MAX - 1 - *maximum];
}

static bool is_above(const HookCall *call)
{
	return operand(call, call->first) > operand(call, call->second);
}

static uint64_t gap_of(const HookCall *call)
{
	uint64_t difference = operand(call, call->first) - operand(call, call->second);

	return is_above(call) ? difference : -difference;
}

static bool is_new_gap(const HookCall *call)
{
	return is_smallest(gap_of(call), maximum_of(call, is_above(call)));
}

/* How near the first operand came to the second from below, and from above. */
static void measure_gap(const HookCall *call)
{
	maximum_raise(call, is_above(call), UINT8_MAX - magnitude(gap_of(call)));
}

static bool is_new_value(const HookCall *call)
{
	uint64_t value = operand(call, call->first);

	return value > largest_of[*maximum_of(call, 0)] || is_smallest(value, maximum_of(call, 1));
}

/* How large the value was, and how small. */
static void measure_value(const HookCall *call)
{
	uint8_t size = magnitude(operand(call, call->first));

	maximum_raise(call, 0, size);
	maximum_raise(call, 1, UINT8_MAX - size);
}

HOOK_ENTRY_POINT_IF(measure_gap, is_new_gap)
HOOK_ENTRY_POINT_IF(measure_value, is_new_value)
HOOK_HANDLER(USE_MAXIMISE, HOOK_COMPARE, measure_gap);
HOOK_HANDLER(USE_MAXIMISE, HOOK_VALUE, measure_value);
