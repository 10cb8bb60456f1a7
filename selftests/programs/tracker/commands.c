/* A parser's main loop: each byte is a command. */
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

static char *volatile note;

KEEP static void create(void)
{
	note = malloc(8);
}

KEEP static void discard(void)
{
	free(note);
}

KEEP static void edit(void)
{
	static char spare;

	*(note ? note : &spare) = 1;
}

KEEP static void help(void)
{
	puts("create, discard, edit, help, quit");
}

int main(void)
{
	for (int command; (command = getchar()) != 'q';) {
		if (command == 'c')
			create();
		else if (command == 'd')
			discard();
		else if (command == 'e')
			edit();
		else if (command == 'h')
			help();
		else
			return 0;
	}
	puts("goodbye");
	return 0;
}
