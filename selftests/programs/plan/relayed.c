#include <assert.h>
#include <stdint.h>

void relay(void (*callback)(int), int n);

static void check(int n)
{
	assert(n < 2);
}

int main(int argc, char **argv)
{
	/* The cast hides the call from an analysis that goes by types. */
	double (*volatile disguised)(double, char *, char *) = (double (*)(double, char *, char *))check;

	if (argc == 3)
		disguised(0, (char *)(intptr_t)argc, argv[0]);
	relay(check, argc);
	return 0;
}
