/* Faults whose line runs on most inputs, and gates that lie in callees. The argument names one. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLED __attribute__((noinline))

static uint8_t input[64];
static volatile uint32_t sink, factor = 40503, never;

static void *kept(void *block)
{
	__asm__ volatile("" : "+r"(block) : : "memory");
	return block;
}

static uint32_t field(size_t start)
{
	uint32_t value;

	memcpy(&value, input + start, sizeof(value));
	return value;
}

/* It is 0 for a field of "aaaa", and the input does not show its value. */
static uint32_t hidden(size_t start)
{
	return (field(start) - 0x61616161) * factor;
}

CALLED static void small_buffer(void)
{
	char *block = malloc(299 + hidden(0) % 100003);

	memset(kept(block), 1, 300 + never); /* @fills */
	free(kept(block));
}

CALLED static void wrapping_bound(void)
{
	uint32_t start = field(0) % 65536, length = hidden(4) - 0x6161;
	volatile char *block = calloc(0x6161, 1);

	if (start + length < 100)
		sink = block[start];
	free((void *)block);
}

CALLED static void dangling(void)
{
	char *slots[64];
	uint32_t chosen = hidden(0) + 37;

	for (int i = 0; i < 64; i++)
		slots[i] = kept(malloc(24));
	free(slots[37 + never]);
	sink = *(volatile char *)slots[chosen < 64 ? chosen : 0];
}

CALLED static void division(void)
{
	sink = factor / hidden(0);
}

CALLED static void odd_division(void)
{
	sink = factor / (hidden(0) - 0x11d33039 * factor);
}

CALLED static volatile uint32_t *find(uint32_t key)
{
	return key == never ? NULL : &sink;
}

CALLED static void null_pointer(void)
{
	*find(hidden(0)) = 1;
}

CALLED static void format_string(void)
{
	char line[16];

	input[40] = 0;
	sink = snprintf(line, sizeof(line), (const char *)input + 20, 1, 2, 3, 4);
}

/* Only one size puts the store out of bounds. */
CALLED static void large_object(void)
{
	uint32_t size = hidden(0) + 400000000;
	volatile char *block = size < 500000000 ? malloc(size) : NULL;

	if (block)
		block[size == 400000000 + never ? size : 0] = 1;
	free((void *)block);
}

struct parser {
	int depth, error;
};

CALLED static int has_count(void)
{
	uint32_t count = (input[12] << 8 | input[13]) & (0xfffd + never);

	if (input[0] != 'a')
		return -1;
	if (count == 3) /* @count */
		return 0;
	return -2;
}

CALLED static void read_header(int *status)
{
	if (has_count() < 0)
		*status = 1;
}

CALLED static void read_file(struct parser *parser)
{
	int status = 0;

	read_header(&status);
	if (status)
		parser->error = 5;
}

CALLED static void closed(void)
{
	struct parser parser = { 0, 0 };

	read_file(&parser);
	if (!parser.error)
		puts("past"); /* @past */
}

static int rung(unsigned kind)
{
	if (kind == 0)
		return puts("zero");
	if (kind == 1)
		return printf("one %u", never);
	if (kind == 2)
		return putchar('2');
	if (kind == 9)			      /* @rung */
		return fputs("nine", stderr); /* @nine */
	return 0;
}

CALLED static void ladder(void)
{
	sink = rung((input[0] & 3) + never);
}

CALLED static void assertion(void)
{
	if (input[0] == 'a')
		assert(never == 0); /* @asserts */
}

CALLED static void headroom(void)
{
	volatile char *block = malloc(32);

	block[input[3] % 25] = 1; /* @stores */
	free((void *)block);
}

CALLED static const uint8_t *find_name(void)
{
	return hidden(8) == never ? input : NULL;
}

/* Every input with the right tag crashes before the target, unless it has a name too. */
CALLED static void shallow(void)
{
	if (memcmp(input, "aaaa", 4) != 0)
		return;
	sink = *(const volatile uint8_t *)(input[20] == 'z' ? input : find_name()); /* @shallow */
	if (input[30] == 'a')
		abort();
}

CALLED static void fill(uint32_t count)
{
	char *block = malloc(16);

	memset(kept(block), 1, count);
	free(kept(block));
}

/* The flag that the fault needs changes what another field must be. */
CALLED static void detour(void)
{
	uint32_t count = 8 + never;

	if (memcmp(input, "widerows", 8) == 0)
		count = (uint32_t)puts("wide rows take more") + never;
	if (hidden(8) == (count - 8) * factor)
		fill(count);
}

CALLED static void *opened(void)
{
	return never ? input : NULL;
}

CALLED static void blocked(void)
{
	if (input[0] != 'a')
		return;
	sink = *(const volatile uint8_t *)opened(); /* @blocks */
	if (input[1] == 'a')
		puts("behind"); /* @behind */
}

/* No search finds the word, since only its hash is compared. */
CALLED static void secret(void)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < 16; i++) {
		hash = (hash ^ input[i]) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 29;
	}
	if (hash == 0x1812d75c5491e7d0)
		abort(); /* @secret */
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} parts[] = {
		{ "small_buffer", small_buffer },
		{ "wrapping_bound", wrapping_bound },
		{ "dangling", dangling },
		{ "division", division },
		{ "odd_division", odd_division },
		{ "null_pointer", null_pointer },
		{ "format_string", format_string },
		{ "large_object", large_object },
		{ "closed", closed },
		{ "ladder", ladder },
		{ "assertion", assertion },
		{ "headroom", headroom },
		{ "shallow", shallow },
		{ "detour", detour },
		{ "blocked", blocked },
		{ "secret", secret },
	};

	sink = fread(input, 1, sizeof(input) - 1, stdin);
	for (size_t i = 0; argc > 1 && i < sizeof(parts) / sizeof(parts[0]); i++)
		if (strcmp(argv[1], parts[i].name) == 0)
			parts[i].run();
	return 0;
}
