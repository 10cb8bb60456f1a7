/*
 * The log of a run's comparisons. It has each hook's first distinct operands, and a ring with its last ones: the
 * comparison that turns an input away often comes after many others in the same helper.
 */
#include "hooks.h"

/* The first operands that are kept for one hook: enough for a loop over a table of keywords. */
#define FIRST_KEPT 96

/* The same once the log is half full, so that there is room for the hooks that run late. */
#define FIRST_KEPT_WHEN_CROWDED 4

#define RING_SIZE 8

/* A hook's count has this bit once it has a ring. The rest of it is then the next place in the ring. */
#define HAS_RING 0x80

_Static_assert(CHANNEL_MAX_COMPARES <= UINT16_MAX, "ring_of_hook holds an index of the log");

void compare_log_clear(void)
{
	bool is_narrow = channel->last_logged_hook < COMPARE_LOG_HOOKS;
	uint32_t first = is_narrow ? channel->first_logged_hook : 0;
	uint32_t count = is_narrow ? channel->last_logged_hook + 1 - first : COMPARE_LOG_HOOKS;

	channel->compare_count = channel->compares_seen = 0;
	memset(channel->compares_of_hook + first, 0, count * sizeof(*channel->compares_of_hook));
	memset(channel->occurrences_of_hook + first, 0, count * sizeof(*channel->occurrences_of_hook));
	memset(channel->compare_filter, 0, sizeof(channel->compare_filter));
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

/* The places that are not yet written belong to no hook. */
static void start_ring(uint32_t hook)
{
	channel->ring_of_hook[hook] = channel->compare_count;
	channel->compares_of_hook[hook] = HAS_RING;
	for (unsigned i = 0; i < RING_SIZE; i++)
		channel->compares[channel->compare_count++ % CHANNEL_MAX_COMPARES].hook = UINT32_MAX;
}

/* Where a comparison with this hash is to be written, or NULL if it is left out. */
static Compare *place_for(const HookCall *call, uint64_t hash)
{
	uint32_t hook = call->tag % COMPARE_LOG_HOOKS, used = channel->compare_count;
	uint8_t *count = &channel->compares_of_hook[hook];
	uint8_t *filter = &channel->compare_filter[hash / 8 % sizeof(channel->compare_filter)];

	if (*filter & 1 << hash % 8)
		return NULL;
	if (!(*count & HAS_RING)) {
		if (used > CHANNEL_MAX_COMPARES - RING_SIZE)
			return NULL;
		if (*count < (used < CHANNEL_MAX_COMPARES / 2 ? FIRST_KEPT : FIRST_KEPT_WHEN_CROWDED)) {
			++*count;
			*filter |= 1 << hash % 8;
			channel->compare_count = used + 1;
			return &channel->compares[used];
		}
		start_ring(hook);
	}

	unsigned next = *count % RING_SIZE;
	*count = HAS_RING | (next + 1) % RING_SIZE;
	return &channel->compares[(channel->ring_of_hook[hook] + next) % CHANNEL_MAX_COMPARES];
}

#define NOT_LOGGED UINT32_MAX

static bool is_logged(const HookCall *call)
{
	return call->tag <= channel->last_logged_hook && call->tag >= channel->first_logged_hook &&
	       channel->logs_compares;
}

/* Counts a run of the hook. Returns how many came before it, or NOT_LOGGED. */
static uint32_t count_occurrence(const HookCall *call)
{
	uint16_t *count = &channel->occurrences_of_hook[call->tag % COMPARE_LOG_HOOKS], before = *count;
	*count += before < UINT16_MAX;
	return before < channel->first_logged_occurrence ? NOT_LOGGED : before;
}

static void log_pair(const HookCall *call, uint64_t first, uint64_t second)
{
	uint32_t occurrence = count_occurrence(call);
	Compare *compare =
		occurrence != NOT_LOGGED ? place_for(call, mix(mix(mix(0, call->tag), first), second)) : NULL;

	if (!compare)
		return;
	compare->hook = call->tag;
	compare->occurrence = occurrence;
	compare->order = channel->compares_seen++;
	compare->lengths[0] = compare->lengths[1] = sizeof(first);
	__builtin_memcpy(compare->operands[0], &first, sizeof(first));
	__builtin_memcpy(compare->operands[1], &second, sizeof(second));
}

static void log_integers(const HookCall *call)
{
	log_pair(call, call->first, call->second);
}

static void log_integer(const HookCall *call)
{
	log_pair(call, call->first, 0);
}

/* The callee may stop at the first difference, so only the page of the first byte is sure to be there. */
static uint8_t read_operand(uint8_t *operand, uintptr_t address, uint64_t length)
{
	const volatile uint8_t *bytes = (const uint8_t *)address;
	uint64_t limit = PAGE - address % PAGE;
	uint8_t count = 0;

	if (length && length < limit)
		limit = length;
	for (; count < limit && count < CHANNEL_OPERAND_BYTES && (length || bytes[count]); count++)
		operand[count] = bytes[count];
	return count;
}

static void log_bytes(const HookCall *call)
{
	uint32_t occurrence = count_occurrence(call);

	if (occurrence == NOT_LOGGED || call->first < PAGE || call->second < PAGE)
		return;

	Compare compare = { .hook = call->tag, .occurrence = occurrence, .order = channel->compares_seen++ };
	uint64_t hash = mix(0, call->tag);
	compare.lengths[0] = read_operand(compare.operands[0], call->first, call->length);
	compare.lengths[1] = read_operand(compare.operands[1], call->second, call->length);
	for (unsigned i = 0; i < compare.lengths[0] || i < compare.lengths[1]; i++)
		hash = mix(hash, compare.operands[0][i] << 8 | compare.operands[1][i]);

	Compare *place = place_for(call, hash);
	if (place)
		*place = compare;
}

HOOK_ENTRY_POINT_IF(log_integers, is_logged)
HOOK_ENTRY_POINT_IF(log_integer, is_logged)
HOOK_ENTRY_POINT_IF(log_bytes, is_logged)
HOOK_HANDLER(USE_LOG, HOOK_COMPARE, log_integers);
HOOK_HANDLER(USE_LOG, HOOK_SWITCH, log_integer);
HOOK_HANDLER(USE_LOG, HOOK_VALUE, log_integer);
HOOK_HANDLER(USE_LOG, HOOK_BYTES, log_bytes);
