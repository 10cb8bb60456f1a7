/* For the screen and the report: an overflow that is soon found, and a place behind a branch that no input passes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int is_open;

__attribute__((noinline)) static void vault(void)
{
	puts("inside");
}

__attribute__((noinline)) static void hall(const char *text)
{
	if (is_open) /* </script><b id=injected> */
		vault();
	if (strstr(text, "</script><img src=x>")) {
		volatile char *small = malloc(1);
		small[strlen(text)] = 0;
	}
}

int main(void)
{
	char text[64] = "";

	if (fread(text, 1, sizeof(text) - 1, stdin))
		hall(text);
	return 0;
}
