/* The way from a patched slot into a C function. See patch_hook() and patch_call(). */
#pragma once

#define KEEPS_REGISTERS __attribute__((no_caller_saved_registers))

typedef KEEPS_REGISTERS void HookEntry(void);

/*
 * Defines NAME_entry, which calls NAME with the address just above its return address, unless MATTERS says that there
 * is no need. It must keep every register, and may find the stack unaligned. Only the few registers that MATTERS uses
 * are saved before that is known, which is what keeps a hook in a hot loop cheap. In a tail call clang would restore
 * the register that holds the argument.
 */
#define HOOK_ENTRY_POINT_IF(name, matters)                                                                             \
	KEEPS_REGISTERS __attribute__((noinline, force_align_arg_pointer)) static void name##_saving(const void *call) \
	{                                                                                                              \
		name(call);                                                                                            \
	}                                                                                                              \
	KEEPS_REGISTERS __attribute__((flatten, disable_tail_calls)) static void name##_entry(void)                    \
	{                                                                                                              \
		const void *call = (void *const *)__builtin_frame_address(0) + 2;                                      \
                                                                                                                       \
		if (matters(call))                                                                                     \
			name##_saving(call);                                                                           \
	}

#define HOOK_ALWAYS(call) true
#define HOOK_ENTRY_POINT(name) HOOK_ENTRY_POINT_IF(name, HOOK_ALWAYS)
