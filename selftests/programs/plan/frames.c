/* Stacks that other builds show differently. Tests name a line by the word after its @. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

char *buffer;

KEEP int twins(int n)
{
	int sum = buffer[n]; /* @twin1 */

	puts("one");
	puts("two");
	puts("three");
	puts("four");
	return sum + buffer[n + 9]; /* @twin2 */
}

static inline __attribute__((always_inline)) void poke(int n)
{
	buffer[n] = 1; /* @poke */
}

KEEP void poke_twice(int n)
{
	poke(n); /* @poke1 */
	puts("between");
	poke(2 * n); /* @poke2 */
}

KEEP int forward(int n)
{
	return twins(n + 1); /* @forward */
}

KEEP void release(void)
{
	free(buffer); /* @release */
}

KEEP void discard(void)
{
	puts("discard");
	free(buffer); /* @discard */
}

KEEP int pong(int n);

KEEP int ping(int n)
{
	return n ? pong(n - 1) * 3 : twins(n); /* @ping */
}

KEEP int pong(int n)
{
	return ping(n) + puts("pong"); /* @pong */
}

KEEP int spin(int n)
{
	return n ? spin(n + 1) * puts("spin") : 0; /* @spin */
}

KEEP int unused(int n)
{
	return buffer[n] + 4; /* @unused */
}

KEEP int dispatch(int n)
{
	char spare[4]; /* @declaration */

	if (n == 1)
		return twins(n) + 1; /* @direct */
	if (n == 2)
		return forward(n) + 2; /* @hidden */
	if (n == 3)
		poke_twice(n); /* @pokes */
	if (n == 4)
		release(); /* @releases */
	if (n == 5)
		discard(); /* @discards */
	if (n == 6)
		return spin(n) + 3;	     /* @spins */
	return ping(n) + (int)sizeof(spare); /* @pings */
}

int main(void)
{
	buffer = malloc(8);		/* @allocate */
	return dispatch(getchar()) > 0; /* @main */
}
