/* Faults that need an input's structure to be kept or built. The argument names one. */
#include "structure.h"

#include <zlib.h>

static uint32_t be32(const uint8_t *bytes)
{
	return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

/* A total, then chunks of a length, a tag and a body. The fault needs three rare chunks between head and tail. */
static void chunks(void)
{
	size_t at = 4;
	int stage = 0;

	if (size < 4 || be32(input) != size - 4)
		return;
	while (size - at >= 8 && be32(input + at) <= size - at - 8) {
		uint32_t length = be32(input + at), tag = be32(input + at + 4);

		at += 8 + length;
		if (tag == 0x68656164 && stage == 0)
			stage = 1;
		else if (tag == 0x626f6479 && stage == 1)
			stage = 2;
		else if (tag == 0x72617231 && stage == 2 && length > 40)
			stage = 3;
		else if (tag == 0x72617232 && stage == 3 && length > 40)
			stage = 4;
		else if (tag == 0x7461696c && at == size && stage == 4)
			fault();
		else if (tag == 0x7461696c && at == size)
			sink = puts("done");
		else
			return;
	}
}

/* zlib has no hooks, and checks the Adler-32 itself. */
static void packed(void)
{
	uint8_t plain[256];
	uLongf length = sizeof(plain);

	if (uncompress(plain, &length, input, size) == Z_OK && length >= 12 && memcmp(plain, "name", 4) == 0 &&
	    be32(plain + 8) == 0x5ec2e701)
		fault();
}

/* Lines of the form name=1; the fault needs 300 names that differ. */
static void names(void)
{
	static char *known[300];
	size_t count = 0;

	for (char *line = strtok((char *)input, "\n"); line && strstr(line, "=1"); line = strtok(NULL, "\n")) {
		for (size_t i = 0; i < count; i++)
			if (strcmp(known[i], line) == 0)
				return;
		known[count++] = line;
		if (count == sizeof(known) / sizeof(known[0]))
			fault();
	}
}

/* Like an interpreter's, this one function runs for every name, and no name is ever compared. */
CALLED static bool is_name(const char *text, const char *name)
{
	return text && hash(text, strcspn(text, " (){}\n")) == hash(name, strlen(name));
}

/* Each of two seeds has one of the words, deep in other text. The fault needs the second inside the first. */
static void nested(void)
{
	const char *open = strchr((char *)input, '{'), *close = open ? strchr(open, '}') : NULL;
	bool is_block = close && open - (char *)input >= 8 && hash(open - 8, 8) == hash(getenv("SIGNATURE"), 8);

	if (is_block)
		sink = puts("block");
	for (char *at = (char *)input; at + 8 <= (char *)input + size; at++) {
		if (hash(at, 8) != hash(getenv("SIGNATURE") + 8, 8))
			continue;
		sink = putchar('s');
		if (is_block && at > open && at < close)
			fault();
	}
}

static void shout(void)
{
	fault();
}

static void whisper(void)
{
	sink++;
}

/* The name that leads to the fault stands only in this table, which no function near the fault uses. */
static const struct BuiltIn {
	const char *name;
	void (*call)(void);
} built_ins[] = { { "murmur", whisper }, { "bellow", shout } };

static const struct BuiltIn *volatile registry;

CALLED static void register_built_ins(void)
{
	registry = built_ins;
}

CALLED static void call_by_name(void)
{
	for (size_t i = 0; i < 2; i++)
		if (is_name((char *)input, registry[i].name))
			registry[i].call();
}

/* Only a file that starts in a way that no solver can find gets further. */
static void signed_file(void)
{
	if (size < 20 || hash(input, 16) != hash(getenv("SIGNATURE"), 16))
		return;
	if (input[16])
		sink = puts("version");
	if (input[17] == '!')
		fault();
}

int main(int argc, char **argv)
{
	size = fread(input, 1, sizeof(input) - 1, stdin);
	register_built_ins();
	if (argc < 2)
		return 2;
	if (strcmp(argv[1], "chunks") == 0)
		chunks();
	else if (strcmp(argv[1], "packed") == 0)
		packed();
	else if (strcmp(argv[1], "names") == 0)
		names();
	else if (strcmp(argv[1], "nested") == 0)
		nested();
	else if (strcmp(argv[1], "call") == 0)
		call_by_name();
	else
		signed_file();
	return 0;
}
