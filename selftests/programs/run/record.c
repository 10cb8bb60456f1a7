/* A fault behind an integer, a string and a memory compare, none of which chance would satisfy. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
	uint32_t magic;
	char name[8];
	uint8_t key[6];
	uint8_t slot;
} __attribute__((packed)) Record;

static void store(const Record *record)
{
	volatile char *table = malloc(16);

	table[record->slot % 32] = 1;
	free((char *)table);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	Record record;

	if (length < sizeof(record))
		return 0;
	memcpy(&record, bytes, sizeof(record));
	record.name[sizeof(record.name) - 1] = '\0';
	if (record.magic == 0x8badf00d && strcmp(record.name, "sprite") == 0 &&
	    memcmp(record.key, "\x01\xfe\x02\xfd\x03\xfc", sizeof(record.key)) == 0)
		store(&record);
	return 0;
}

#ifndef HARNESS
int main(int argc, char **argv)
{
	FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
	uint8_t bytes[256];

	return !file || LLVMFuzzerTestOneInput(bytes, fread(bytes, 1, sizeof(bytes), file));
}
#endif
