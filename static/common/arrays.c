#include "arrays.h"

#include <string.h>

GArray *numbers_new(void)
{
	return g_array_new(false, false, sizeof(uint32_t));
}

bool numbers_contain(const GArray *numbers, uint32_t number)
{
	ARRAY_FOR_EACH(uint32_t, each, numbers)
		if (*each == number)
			return true;
	return false;
}

void numbers_add(GArray *numbers, uint32_t number)
{
	if (!numbers_contain(numbers, number))
		g_array_append_val(numbers, number);
}

uint32_t numbers_pop(GArray *numbers)
{
	uint32_t last = g_array_index(numbers, uint32_t, numbers->len - 1);

	g_array_set_size(numbers, numbers->len - 1);
	return last;
}

static int compare_keys(const void *a, const void *b)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return (left > right) - (left < right);
}

void sort_by_key(GArray *array)
{
	g_array_sort(array, compare_keys);
}

unsigned index_from_key(const GArray *sorted, uint64_t key)
{
	size_t size = g_array_get_element_size((GArray *)sorted);
	unsigned low = 0, high = sorted->len;

	while (low < high) {
		unsigned middle = low + (high - low) / 2;

		if (*(const uint32_t *)(sorted->data + middle * size) < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void sort_strings(GPtrArray *strings)
{
	g_ptr_array_sort(strings, compare_strings);
}
