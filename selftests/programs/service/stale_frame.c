/* With no X in the input, leaf() is reached under detour(), whose large frame leaves middle()'s old one as it was. */
#include <stdio.h>

#define KEEP __attribute__((noipa))

static int *volatile nowhere;
static volatile int work;

KEEP static void leaf(int goes_on, int faults)
{
	if (goes_on)
		*(faults ? nowhere : (int *)&work) = 1; /* leaf */
}

KEEP static void middle(int letter)
{
	leaf(letter == 'X', 1); /* middle */
	work++;
}

KEEP static void detour(void)
{
	volatile char unused[512];

	leaf(1, 0);
	unused[sizeof(unused) - 1] = 0;
}

int main(void)
{
	middle(getchar()); /* main */
	detour();
	return 0;
}
