/* For five seconds, sends the files in turn to a port on loopback, a connection each. Prints the rate. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define SECONDS 5

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	struct sockaddr_in server = { AF_INET, htons(atoi(argv[1])), { htonl(INADDR_LOOPBACK) }, { 0 } };
	static char bytes[1 << 16];
	long count = 0;

	for (double end = now() + SECONDS; now() < end; count++) {
		int file = open(argv[2 + count % (argc - 2)], O_RDONLY), client = socket(AF_INET, SOCK_STREAM, 0);

		if (connect(client, (struct sockaddr *)&server, sizeof(server)) != 0)
			return 1;
		send(client, bytes, read(file, bytes, sizeof(bytes)), MSG_NOSIGNAL);
		shutdown(client, SHUT_WR);
		while (read(client, bytes, sizeof(bytes)) > 0)
			continue;
		close(client);
		close(file);
	}
	printf("%ld\n", count / SECONDS);
	return 0;
}
