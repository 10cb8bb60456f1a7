/*
 * Prints a summary of a sprite file. It has one bug, which crash.txt reports.
 *
 * A file is "SPRITE\r\n", a 16-bit version, then chunks: a 32-bit tag, an 8-bit length and that many bytes.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "SPRITE\r\n"
#define VERSION 0x0102
#define TAG_SIZE 0x455a4953   /* SIZE */
#define TAG_NAME 0x454d414e   /* NAME */
#define TAG_PIXELS 0x4c584950 /* PIXL */
#define ENCODING_RAW 0
#define ENCODING_RUNS 0x52

typedef struct {
	uint32_t tag;
	uint8_t length;
	uint8_t data[UINT8_MAX];
} Chunk;

typedef struct {
	char name[32];
	size_t width, height;
	uint8_t *pixels;
} Sprite;

static bool read_size(Sprite *sprite, const Chunk *chunk)
{
	if (chunk->length < 2 || chunk->data[0] == 0 || chunk->data[1] == 0 || sprite->pixels)
		return false;
	sprite->width = chunk->data[0];
	sprite->height = chunk->data[1];
	sprite->pixels = calloc(sprite->height, sprite->width);
	return sprite->pixels != NULL;
}

/* Pairs of a count and a colour. */
static void expand_runs(uint8_t *pixels, size_t area, const uint8_t *runs, size_t length)
{
	size_t filled = 0;

	/* The bug: a run that starts inside the picture may end outside it. */
	for (size_t i = 0; i + 1 < length && filled < area; i += 2) {
		memset(pixels + filled, runs[i + 1], runs[i]);
		filled += runs[i];
	}
}

static bool read_pixels(Sprite *sprite, const Chunk *chunk)
{
	size_t area = sprite->width * sprite->height;

	if (!sprite->pixels || chunk->length == 0)
		return false;
	if (chunk->data[0] == ENCODING_RUNS)
		expand_runs(sprite->pixels, area, chunk->data + 1, chunk->length - 1);
	else if (chunk->data[0] == ENCODING_RAW && chunk->length == area + 1)
		memcpy(sprite->pixels, chunk->data + 1, area);
	else
		return false;
	return true;
}

static bool apply_chunk(Sprite *sprite, const Chunk *chunk)
{
	switch (chunk->tag) {
	case TAG_SIZE:
		return read_size(sprite, chunk);
	case TAG_PIXELS:
		return read_pixels(sprite, chunk);
	case TAG_NAME:
		snprintf(sprite->name, sizeof(sprite->name), "%.*s", chunk->length, (const char *)chunk->data);
		return true;
	default:
		return false;
	}
}

static bool read_sprite(Sprite *sprite, FILE *file)
{
	char magic[sizeof(MAGIC) - 1];
	uint16_t version;
	Chunk chunk;

	if (fread(magic, sizeof(magic), 1, file) != 1 || memcmp(magic, MAGIC, sizeof(magic)) != 0)
		return false;
	if (fread(&version, sizeof(version), 1, file) != 1 || version != VERSION)
		return false;
	while (fread(&chunk.tag, sizeof(chunk.tag), 1, file) == 1 && fread(&chunk.length, 1, 1, file) == 1) {
		/* A file that was cut short is read as far as it goes. */
		chunk.length = fread(chunk.data, 1, chunk.length, file);
		if (!apply_chunk(sprite, &chunk))
			return false;
	}
	return sprite->pixels != NULL;
}

static void print_summary(const Sprite *sprite)
{
	size_t opaque = 0;

	for (size_t i = 0; i < sprite->width * sprite->height; i++)
		opaque += sprite->pixels[i] != 0;
	printf("%s: %zu x %zu, %zu opaque pixels\n", sprite->name, sprite->width, sprite->height, opaque);
}

int main(int argc, char **argv)
{
	FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
	Sprite sprite = { .name = "unnamed" };

	if (!file) {
		fputs("usage: sprite FILE\n", stderr);
		return 2;
	}

	bool valid = read_sprite(&sprite, file);
	if (valid)
		print_summary(&sprite);
	else
		fputs("not a valid sprite\n", stderr);
	free(sprite.pixels);
	fclose(file);
	return !valid;
}
