/* One fault of each kind, each behind its own word. Tests name a line by the word after its @. */
#include <assert.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

static char input[1 << 16];
static char *volatile block;
static volatile int eight = 8, zero, shared;
static atomic_int has_counted;

KEEP void heap(void)
{
	block = malloc(8);
	block[eight] = 1; /* @heap */
	free(block);
}

KEEP void stack(void)
{
	char local[8];

	block = local;
	block[eight] = 1;
}

KEEP void global(void)
{
	static char table[8];

	block = table;
	block[eight] = 1;
}

KEEP void freed(void)
{
	free(block = malloc(8));
	*block = 1;
}

KEEP void twice(void)
{
	free(block = malloc(8));
	free(block);
}

KEEP static void lend(void)
{
	char local[8];

	block = local;
}

KEEP void returned(void)
{
	lend();
	*block = 1;
}

KEEP void overlap(void)
{
	block = input;
	memcpy(block, block + 1, eight);
}

KEEP void huge(void)
{
	free(block = malloc((size_t)eight << 40));
}

KEEP void null(void)
{
	*block = 1;
}

KEEP void divide(void)
{
	shared = eight / zero;
}

KEEP void wrap(void)
{
	shared = INT_MAX + eight;
}

KEEP void unset(void)
{
	block = malloc(8);
	if (*block)
		puts("set");
}

static void *count(void *unused)
{
	shared++;
	atomic_store_explicit(&has_counted, 1, memory_order_relaxed);
	return unused;
}

/* TSan can miss two accesses that happen at the same instant. A relaxed flag keeps them apart, and is no lock to it. */
KEEP void race(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, count, NULL);
	while (!atomic_load_explicit(&has_counted, memory_order_relaxed))
		sched_yield();
	shared++;
	pthread_join(thread, NULL);
}

/* Several, since a stale pointer in a register can hide one. */
KEEP void leak(void)
{
	for (int i = 0; i < eight; i++)
		block = malloc(8);
	block = NULL;
}

KEEP void claim(void)
{
	assert(zero);
}

KEEP static int nest(const char *text)
{
	volatile char padding[2048];

	padding[eight] = *text;
	return *text == '(' ? nest(text + 1) + padding[eight] : 0;
}

KEEP void deep(void)
{
	shared = nest(input + strlen("deep"));
}

KEEP void harmless(void)
{
	puts("harmless"); /* @harmless */
}

KEEP void locked(void)
{
	puts("locked");
	if (zero || getenv("UNLOCK")) /* @lock */
		heap();		      /* @behind */
}

void uncalled(void)
{
	puts("uncalled"); /* @uncalled */
}

#define ON(word)                                       \
	if (strncmp(input, #word, strlen(#word)) == 0) \
	word()

/* FAULTS is a list such as ON(heap);ON(null) */
int main(void)
{
	if (fread(input, 1, sizeof(input) - 1, stdin)) {
		FAULTS;
	}
	return 0;
}
