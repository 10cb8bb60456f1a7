/* SDFuzz, Figure 1. Tests name a line by the word after its @. */
#include <assert.h>
#include <stdio.h>

#define KEEP __attribute__((noinline))

KEEP int input(void)
{
	return getchar();
}

KEEP void check(void)
{
	if (ferror(stdin))
		puts("check"); /* @checks */
}

KEEP void clean(void)
{
	puts("clean");
}

KEEP void target(int arg)
{
	if (arg <= 20)		 /* @guard */
		assert(arg < 5); /* @site */
	puts("passed");		 /* @passed */
}

KEEP void option1(int opcode)
{
	check();
	target(opcode + 5); /* @via1 */
}

KEEP void option2(int opcode)
{
	target(opcode); /* @via2 */
}

int main(void)
{
	int x = input(); /* @start */

	if (x < 10)	    /* @choice */
		option1(x); /* @first */
	else
		option2(x); /* @second */
	clean();	    /* @cleans */
	return 0;
}
