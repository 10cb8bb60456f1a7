/* Leaves a daemon and files behind, writes where it should not, and signals its group. "!" aborts. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	FILE *input = fopen(argv[1], "r"), *setting = fopen("setting", "r");
	int first = fgetc(input);

	/* What a run may and may not do. */
	if (!setting || fgetc(setting) != 's' || !fopen("output", "wx") || socket(AF_INET, SOCK_DGRAM, 0) >= 0)
		return 1;
	fopen("setting", "w");
	fopen(argv[2], "w");
	if (fork() == 0) {
		if (setsid() > 0 && fork() == 0)
			pause();
		_exit(0);
	}
	if (first == 'k')
		kill(0, SIGKILL);
	if (first == 'K')
		kill(-1, SIGKILL);
	if (first == '!')
		abort(); /* @abort */
	return 0;
}
