#include "words.h"

#include <string.h>

static const char *const words[] = { "start", "stop", "crash" };
static int *volatile nowhere;

__attribute__((noinline)) static void store(int index)
{
	if (index == 2)
		*nowhere = index; /* @store */
}

int words_find(const char *word, int (*found)(int))
{
	for (int i = 0; i < 3; i++) {
		if (strcmp(word, words[i]) == 0) {
			store(i); /* @words_find */
			return found(i);
		}
	}
	return -1;
}
