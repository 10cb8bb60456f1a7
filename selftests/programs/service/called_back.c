/* A service on the loop of event_loop.c. */
#include <arpa/inet.h>
#include <unistd.h>

void handle(const char *bytes, size_t length);
void loop_run(int listener, void (*callback)(int));

static void on_client(int client)
{
	char bytes[64];
	ssize_t length = read(client, bytes, sizeof(bytes));

	handle(bytes, length > 0 ? length : 0);
	write(client, "ok", 2);
}

int main(void)
{
	struct sockaddr_in address = { AF_INET, htons(7001), { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) != 0 || listen(listener, 16) != 0)
		return 1;
	loop_run(listener, on_client);
	return 0;
}
