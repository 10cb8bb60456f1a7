/*
 * A small service in each of the usual shapes, for gcc.
 * Usage: server loop|pool|prefork|fork tcp|udp|tcp6|udp6|unix PORT|PATH|@NAME
 * It answers each read with "ok". What it makes of the bytes is up to handle(), which is linked in.
 */
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_CLIENTS 64

void handle(const char *bytes, size_t length);

int current_client;

static struct {
	char bytes[4096];
	ssize_t length;
	sem_t ready, done;
	int is_used;
} job;

static void *work(void *unused)
{
	for (;; sem_post(&job.done)) {
		sem_wait(&job.ready);
		handle(job.bytes, job.length);
	}
	return unused;
}

__attribute__((noinline)) static int serve(int client)
{
	struct sockaddr_storage peer;
	socklen_t size = sizeof(peer);
	int type;

	job.length = recvfrom(client, job.bytes, sizeof(job.bytes), 0, (struct sockaddr *)&peer, &size);
	if (job.length <= 0)
		return 0;
	current_client = client;
	if (job.is_used) {
		sem_post(&job.ready);
		sem_wait(&job.done);
	} else {
		handle(job.bytes, job.length);
	}
	getsockopt(client, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof(type) });
	if (type == SOCK_DGRAM)
		sendto(client, "ok", 2, 0, (struct sockaddr *)&peer, size);
	else
		send(client, "ok", 2, MSG_NOSIGNAL);
	return 1;
}

static void run_loop(int listener)
{
	struct pollfd sockets[MAX_CLIENTS] = { { listener, POLLIN, 0 } };

	for (int count = 1; poll(sockets, count, -1) > 0;) {
		for (int i = count - 1; i > 0; i--) {
			if (sockets[i].revents && !serve(sockets[i].fd)) {
				close(sockets[i].fd);
				sockets[i] = sockets[--count];
			}
		}
		if (sockets[0].revents && count < MAX_CLIENTS)
			sockets[count++] = (struct pollfd){ accept(listener, NULL, NULL), POLLIN, 0 };
	}
}

static void run_forking(int listener)
{
	signal(SIGCHLD, SIG_IGN);
	for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
		if (fork() != 0)
			continue;
		while (serve(client))
			continue;
		_exit(0);
	}
}

static void run_preforked(int listener)
{
	for (int workers = 0;; workers++) {
		if (workers >= 2)
			wait(NULL);
		if (fork() != 0)
			continue;
		for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
			while (serve(client))
				continue;
		_exit(0);
	}
}

static int listen_on(const char *transport, const char *where)
{
	int family = !strcmp(transport, "unix") ? AF_UNIX : strchr(transport, '6') ? AF_INET6 : AF_INET;
	int listener = socket(family, strncmp(transport, "udp", 3) ? SOCK_STREAM : SOCK_DGRAM, 0);
	/* Both kinds have the port in one place, and zeros for every address. */
	struct sockaddr_in6 internet = { .sin6_family = family, .sin6_port = htons(atoi(where)) };
	struct sockaddr_un local = { AF_UNIX, "" };

	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	strncpy(local.sun_path, where, sizeof(local.sun_path) - 1);
	if (*where == '@')
		*local.sun_path = '\0';
	else if (family == AF_UNIX)
		unlink(where);
	if (family == AF_UNIX ? bind(listener, (struct sockaddr *)&local, sizeof(local.sun_family) + strlen(where))
			      : bind(listener, (struct sockaddr *)&internet, sizeof(internet)))
		exit(3);
	listen(listener, MAX_CLIENTS);
	return listener;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;

	int listener = listen_on(argv[2], argv[3]);
	pthread_t worker;
	if (!strcmp(argv[1], "pool"))
		job.is_used = !sem_init(&job.ready, 0, 0) && !sem_init(&job.done, 0, 0) &&
			      !pthread_create(&worker, NULL, work, NULL);
	while (!strncmp(argv[2], "udp", 3))
		serve(listener);
	if (!strcmp(argv[1], "fork"))
		run_forking(listener);
	else if (!strcmp(argv[1], "prefork"))
		run_preforked(listener);
	else
		run_loop(listener);
	return 1;
}
