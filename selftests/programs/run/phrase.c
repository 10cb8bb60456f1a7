/*
 * The phrase is compared by its hash, so no part of it runs new code. The words are drawn at random, so the program
 * holds few of them: with more, the stage would sometimes use up its mutants before it drew the right two.
 */
#include "structure.h"

int main(void)
{
	static const char *volatile words[] = { "Codec", "decode", "encode" };
	char wanted[32];
	int length = snprintf(wanted, sizeof(wanted), "%s.%s(", words[0], words[1]);

	size = fread(input, 1, sizeof(input) - 1, stdin);
	if (size > (size_t)length && hash(input, length) == hash(wanted, length))
		fault();
	return 0;
}
