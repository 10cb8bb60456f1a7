/* Written for AFL++'s persistent mode, in the part of C that is also C++. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__AFL_FUZZ_INIT();

int main(void)
{
#ifdef __AFL_HAVE_MANUAL_CONTROL
	__AFL_INIT();
#endif
	unsigned char *input = __AFL_FUZZ_TESTCASE_BUF;

	while (__AFL_LOOP(10000)) {
		volatile char *table = (char *)calloc(4, 1);

		if (__AFL_FUZZ_TESTCASE_LEN > 5 && __AFL_FUZZ_TESTCASE_LEN < 99 && memcmp(input, "LOOP", 4) == 0)
			table[input[4] % 8] = 1; /* @persistent */
		free((void *)table);
	}
	return 0;
}
