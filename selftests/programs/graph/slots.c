/* Stands in for the runtime: prints what the slots of its functions report once they are patched. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define AREA 0x10000000 /* as in test_patch.c */

static struct {
	void (*entry)(void);
	uint8_t counter;
} *const area = (void *)AREA;

/* The last tag and operands that a hook handed over. */
uint64_t seen[4];

__attribute__((naked)) static void hook(void)
{
	__asm__("push 8(%rsp); pop seen(%rip); push 16(%rsp); pop seen+8(%rip)\n"
		"push 24(%rsp); pop seen+16(%rip); push 32(%rsp); pop seen+24(%rip); ret");
}

/* A leaf that keeps a value below the stack pointer. */
__attribute__((noinline)) int compares(uint64_t number)
{
	volatile int in_red_zone = 5;

	return (number == 0xfedcba9876543210) + in_red_zone;
}

__attribute__((noinline)) int compares_bytes(const char *text)
{
	return memcmp(text, "signature", 9);
}

__attribute__((noinline)) int divides(int divisor)
{
	return 100 / divisor;
}

__attribute__((noinline)) void switches(char letter)
{
	switch ((_BitInt(8))letter) { /* A char would be promoted, and only some LLVMs narrow it again. */
	case 'a':
		puts("first");
		break;
	case 'k':
		putchar('k');
		break;
	case 'z':
		fflush(stdout);
	}
}

int main(int argc, char **argv)
{
	if (mmap(area, sizeof(*area), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != area)
		return 1;
	area->entry = hook;
	switches(argv[1][0]);

	int sum = compares(argc) + compares(argc + 40) + !compares_bytes(argv[1]) + divides(argc);
	printf("sum %d counter %d tag %lu ", sum, area->counter, seen[0]);
	if (seen[1] == (uintptr_t)argv[1])
		printf("%s %s %lu\n", argv[1], (const char *)seen[2], seen[3]);
	else
		printf("%x %lx\n", (uint8_t)seen[1], seen[2]);
	return 0;
}
