/* The functions of libc that the runtime stands in front of. */
#include "runtime.h"

#include <dlfcn.h>

static const char *const names[WRAPPED_COUNT] = {
	[WRAPPED_READ] = "read",
	[WRAPPED_LSEEK] = "lseek",
	[WRAPPED_SIGACTION] = "sigaction",
	[WRAPPED_SIGNAL] = "signal",
	[WRAPPED_SYSV_SIGNAL] = "__sysv_signal",
	[WRAPPED_LONGJMP] = "longjmp",
	[WRAPPED_BSD_LONGJMP] = "_longjmp",
	[WRAPPED_SIGLONGJMP] = "siglongjmp",
	[WRAPPED_CHECKED_LONGJMP] = "__longjmp_chk",
};

static void *originals[WRAPPED_COUNT];

void *wrapped_original(Wrapped function)
{
	if (!originals[function])
		originals[function] = dlsym(RTLD_NEXT, names[function]);
	return originals[function];
}

void wrapped_find_all(void)
{
	for (unsigned i = 0; i < WRAPPED_COUNT; i++)
		wrapped_original(i);
}
