/* One program from two compilers: the part under FOREIGN is built without ebfuzz-cc. */
#include <stdio.h>

void foreign(void (*callback)(void));
void by_name(void);

#ifdef FOREIGN
void foreign(void (*callback)(void))
{
	callback();
	by_name();
}
#else
void by_name(void)
{
	puts("by name");
}

static void by_pointer(void)
{
	puts("by pointer");
}

__attribute__((noinline)) void by_neither(void)
{
	puts("by neither");
}

__attribute__((noinline)) void use_foreign(void)
{
	foreign(by_pointer);
}

int main(void)
{
	by_neither();
	use_foreign();
	return 0;
}
#endif
