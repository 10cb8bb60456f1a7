/* For the files that handle patched hooks. The Makefile compiles those that include this without vector registers. */
#pragma once

#include "arch/x86_64/hook_entry.h"
#include "runtime.h"

typedef struct {
	uint64_t tag, first, second, length;
} HookCall;

typedef struct {
	HookUse use;
	HookKind kind;
	HookEntry *entry;
} HookHandler;

/* Has hooks of this use and kind call NAME, which needs a HOOK_ENTRY_POINT(). The linker makes a list of these. */
#define HOOK_HANDLER(use, kind, name)                                                                         \
	__attribute__((used, section("hook_handlers"))) static const HookHandler name##_##kind = { use, kind, \
												   name##_entry }

/* Exact up to 3, then two steps for each doubling: fine enough to climb, coarse enough to keep few inputs. */
static inline uint8_t magnitude(uint64_t value)
{
	if (value < 4)
		return value;

	unsigned bits = 63 - __builtin_clzll(value);
	return bits * 2 + (value >> (bits - 1) & 1);
}

/* `offset` counts from the slot in the hook's tag. */
static inline uint8_t *maximum_of(const HookCall *call, unsigned offset)
{
	return &channel->run.maxima[(call->tag / 16 + offset) % CHANNEL_MAXIMA];
}

static inline void maximum_raise(const HookCall *call, unsigned offset, uint8_t value)
{
	if (*maximum_of(call, offset) < value)
		*maximum_of(call, offset) = value;
}
