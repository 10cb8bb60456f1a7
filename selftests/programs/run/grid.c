/*
 * Reads a grid whose parts must agree: a kind, a count of axes, a record for each axis, and a byte for each cell. The
 * size of a grid of five axes can wrap. Tests name a line by the word after its @.
 */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLED __attribute__((noinline))
#define MAX_AXES 8

typedef struct {
	uint8_t kind[4], axis_count, sizes[MAX_AXES], padding[3];
	uint32_t axes[MAX_AXES];
	uint8_t cells[1 << 20];
} File;

static File file;
static size_t length;
static void *parts[8];
static unsigned part_count;
static volatile uint8_t sink;

CALLED static int add_part(void *part)
{
	if (!part)
		return 0;
	parts[part_count++] = part;
	return 1;
}

CALLED static void *read_axes(void)
{
	for (unsigned i = 0; i < file.axis_count; i++)
		if (file.axes[i] != 0x73697861) /* @axis */
			return NULL;
	return file.axes;
}

CALLED static uint32_t count_cells(void)
{
	uint32_t count = 1;

	for (unsigned i = 0; i < file.axis_count; i++) {
		if (file.sizes[i] < 2) /* @size */
			return 0;
		count *= file.sizes[i];
	}
	return count;
}

CALLED static void *read_cells(void)
{
	static volatile uint32_t cell_size = 1;
	uint32_t size = cell_size * count_cells();

	if (size == 0 || size > length - offsetof(File, cells))
		return NULL;
	return memcpy(malloc(size), file.cells, size);
}

CALLED static unsigned axes_of_kind(void)
{
	uint32_t kind;

	memcpy(&kind, file.kind, sizeof(kind));
	switch (kind) {
	case 0x656e696c: /* "line" */
		return 1;
	case 0x65627563: /* "cube" */
		return 3;
	case 0x65766966: /* "five" */
		return 5;
	default:
		return MAX_AXES + 1;
	}
}

CALLED static void look_up_five(const uint8_t *cells)
{
	sink = cells[file.sizes[0] * file.sizes[1]];
}

int main(void)
{
	length = fread(&file, 1, sizeof(file), stdin);
	if (length < offsetof(File, cells) || file.axis_count > MAX_AXES)
		return 0;
	if (add_part(file.kind) && add_part(file.sizes) && add_part(file.padding) && add_part(read_axes()) &&
	    add_part(read_cells()) && axes_of_kind() == file.axis_count) {
		if (file.axis_count == 5)
			look_up_five(parts[4]); /* @five */
	}
	free(parts[4]);
	return 0;
}
