/* Measures how deep the stack is at the entry of a function. fuzzer/feedback/stack_depth.c chooses the functions. */
#include "hooks.h"

/* Bytes. An address that is further from the top is on another thread's stack. */
#define LARGEST_STACK (64UL << 20)

static uintptr_t stack_top;

__attribute__((constructor)) static void find_stack_top(void)
{
	stack_top = (uintptr_t)__builtin_frame_address(0);
}

static void measure_depth(const HookCall *call)
{
	uintptr_t depth = stack_top - (uintptr_t)call;

	if (depth < LARGEST_STACK)
		maximum_raise(call, 0, magnitude(depth));
}

HOOK_ENTRY_POINT(measure_depth)
HOOK_HANDLER(USE_MAXIMISE, HOOK_ENTRY, measure_depth);
