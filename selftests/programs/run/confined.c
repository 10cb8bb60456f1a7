/* Crashes if it can do what its arguments say. The input only has to be read. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int connects(int port)
{
	struct sockaddr_in server = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };

	return connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&server, sizeof(server)) == 0;
}

static int holds_descriptor(const char *kind)
{
	for (int i = 0; i < FD_SETSIZE; i++) {
		char path[32], target[64] = "";

		snprintf(path, sizeof(path), "/proc/self/fd/%d", i);
		if (readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, kind))
			return 1;
	}
	return 0;
}

/* Whether a line of this process's status, such as CapPrm, has a bit set. */
static int has_capability(const char *set)
{
	FILE *status = fopen("/proc/self/status", "r");

	for (char line[256]; fgets(line, sizeof(line), status);)
		if (strncmp(line, set, strlen(set)) == 0)
			return strtoull(line + strlen(set) + 1, NULL, 16) != 0;
	return 1;
}

/* Children that have ended count until they are waited for, and cost little. */
static int forks(int count)
{
	for (pid_t child; count > 0; count--) {
		if ((child = vfork()) == 0)
			_exit(0);
		if (child < 0)
			return 0;
	}
	return 1;
}

static int can(const char *action, const char *object)
{
	if (strcmp(action, "be") == 0)
		return getuid() == (uid_t)atoi(object) || geteuid() == (uid_t)atoi(object);
	if (strcmp(action, "connect") == 0)
		return connects(atoi(object));
	if (strcmp(action, "have") == 0)
		return has_capability(object);
	if (strcmp(action, "fork") == 0)
		return forks(atoi(object));
	if (strcmp(action, "read") == 0)
		return open(object, O_RDONLY) >= 0;
	if (strcmp(action, "write") == 0)
		return write(creat(object, 0666), "changed", 7) == 7;
	if (strcmp(action, "remove") == 0)
		return unlink(object) == 0 || access(object, F_OK) != 0;
	return strcmp(action, "hold") == 0 && holds_descriptor(object);
}

int main(int argc, char **argv)
{
	if (getchar() == '!' && argc == 3 && can(argv[1], argv[2]))
		abort(); /* @could */
	return 0;
}
