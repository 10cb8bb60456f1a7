/* A forking service that answers one request, and only then says goodbye. */
#include <arpa/inet.h>
#include <signal.h>
#include <unistd.h>

void handle(const char *bytes, size_t length);

__attribute__((noipa)) static void serve(int client)
{
	char bytes[64];
	ssize_t length = read(client, bytes, sizeof(bytes));

	handle(bytes, length > 0 ? length : 0);
	write(client, "goodbye", 7);
}

int main(void)
{
	struct sockaddr_in address = { AF_INET, htons(7000), { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	signal(SIGCHLD, SIG_IGN);
	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) != 0 || listen(listener, 16) != 0)
		return 1;
	for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
		if (fork() != 0)
			continue;
		serve(client);
		_exit(0);
	}
	return 1;
}
