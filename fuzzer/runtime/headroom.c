/*
 * Measures how near an access came to failing: by ASan's shadow, the bytes to each end of its object, or how far that
 * object is from one that was freed. Each hook has a Margin, for the solver, and two maxima.
 */
#include "hooks.h"
#include "shadow.h"

#define HIGH_MEMORY 0x10007fff8000UL
#define MEMORY_END 0x800000000000UL

/* Bytes that are searched each way for an object's end. One that is further off is as good as out of reach. */
#define FURTHEST_END (256UL << 10)

/* Bytes of objects that one hook measures in a run, so that a hot site does not slow it down. */
#define MEASURED_PER_RUN (4 * FURTHEST_END)
#define COST_OF_MEASURING 256

/* Whether the shadow of all that may be searched is mapped. Nothing is measured at a null or wild pointer. */
static bool can_measure(uintptr_t address)
{
	return (address >= FURTHEST_END + PAGE && address < SHADOW_OFFSET - 2 * FURTHEST_END) ||
	       (address >= HIGH_MEMORY + 2 * FURTHEST_END && address < MEMORY_END - 2 * FURTHEST_END);
}

/* Eight granules at a time, where they are aligned. */
static uintptr_t step_at(uintptr_t boundary, uintptr_t first)
{
	const uintptr_t stride = GRANULE * sizeof(uint64_t);

	return boundary % stride == 0 && !*(const uint64_t *)shadow_of(first) ? stride : GRANULE;
}

static uintptr_t find_end(uintptr_t address)
{
	uintptr_t end = address & -GRANULE;

	while (end < address + FURTHEST_END && !*shadow_of(end))
		end += step_at(end, end);
	return *shadow_of(end) > 0 ? end + *shadow_of(end) : end;
}

static uintptr_t find_start(uintptr_t address)
{
	uintptr_t start = address & -GRANULE;

	while (start > address - FURTHEST_END && !*shadow_of(start - GRANULE))
		start -= step_at(start, start - GRANULE * sizeof(uint64_t));
	return start;
}

/* Brings the margin's object up to date. An end that was too far to find is looked for again half way there. */
static bool find_object(Margin *margin, uintptr_t address)
{
	if (address - margin->start < margin->end - margin->start &&
	    address - margin->measured_at + FURTHEST_END / 2 < FURTHEST_END)
		return true;
	if (!can_measure(address) || margin->work > MEASURED_PER_RUN)
		return false;
	margin->measured_at = address;
	margin->start = find_start(address);
	margin->end = find_end(address);
	margin->work += margin->end - margin->start + COST_OF_MEASURING;
	return true;
}

/* Higher for fewer bytes. It is exact for the last ones, where each step counts. */
static uint8_t nearness(uint64_t bytes)
{
	const unsigned exact = 64;

	return UINT8_MAX - (bytes < exact ? bytes : exact + magnitude(bytes));
}

static Margin *margin_of(const HookCall *call)
{
	return &channel->margins[call->tag / MARGIN_TAG(1, 0) % CHANNEL_MARGINS];
}

/* Keeps the pair in which the first is nearest to passing the second. */
static void note_side(const HookCall *call, unsigned side, uint64_t first, uint64_t second, uint64_t gap)
{
	Margin *margin = margin_of(call);

	if (margin->has_side[side] && gap > margin->gaps[side])
		return;
	margin->has_side[side] = true;
	margin->gaps[side] = gap;
	margin->operands[side][0] = first;
	margin->operands[side][1] = second;
	maximum_raise(call, side, nearness(gap));
}

static void note_access(const HookCall *call, uintptr_t address, uint64_t length)
{
	const Margin *margin = margin_of(call);
	uint64_t offset = address - margin->start, size = margin->end - margin->start;

	note_side(call, MARGIN_END, offset + length, size,
		  offset <= size && length <= size - offset ? size - offset - length : 0);
	note_side(call, MARGIN_START, offset, 0, offset);
}

/* False only for an access to the object that was last measured, and no nearer to either end than an earlier one. */
static bool may_be_nearest(const HookCall *call)
{
	const Margin *margin = margin_of(call);

	return call->second < margin->safe_from || call->second + call->first > margin->safe_to ||
	       call->first > FURTHEST_END;
}

static void measure_access(const HookCall *call)
{
	Margin *margin = margin_of(call);

	if (!call->first || !find_object(margin, call->second))
		return;
	note_access(call, call->second, call->first);
	margin->safe_from = margin->start + margin->gaps[MARGIN_START];
	margin->safe_to =
		margin->end - margin->start > margin->gaps[MARGIN_END] ? margin->end - margin->gaps[MARGIN_END] : 0;
}

static void measure_string(const HookCall *call)
{
	Margin *margin = margin_of(call);
	uintptr_t end = call->second;

	if (!find_object(margin, call->second) || margin->work > MEASURED_PER_RUN)
		return;
	/* The call has just written here, and memory is there up to the string's end. */
	while (end + 1 < margin->end && *(const volatile char *)end)
		end++;
	margin->work += end - call->second;
	note_access(call, call->second, end + 1 - call->second);
}

static void note_freed(const HookCall *call)
{
	if (call->second)
		channel->freed[channel->freed_count++ % CHANNEL_FREED] = call->second;
}

static void measure_dangling(const HookCall *call)
{
	Margin *margin = margin_of(call);

	if (!channel->freed_count || !find_object(margin, call->second))
		return;
	for (unsigned i = 0; i < channel->freed_count && i < CHANNEL_FREED; i++) {
		uintptr_t freed = channel->freed[i];

		note_side(call, MARGIN_END, margin->start, freed,
			  margin->start > freed ? margin->start - freed : freed - margin->start);
	}
}

HOOK_ENTRY_POINT_IF(measure_access, may_be_nearest)
HOOK_ENTRY_POINT(measure_string)
HOOK_ENTRY_POINT(note_freed)
HOOK_ENTRY_POINT(measure_dangling)
HOOK_HANDLER(USE_HEADROOM, HOOK_ACCESS, measure_access);
HOOK_HANDLER(USE_HEADROOM, HOOK_STRING, measure_string);
HOOK_HANDLER(USE_FREED, HOOK_ACCESS, note_freed);
HOOK_HANDLER(USE_DANGLING, HOOK_ACCESS, measure_dangling);
