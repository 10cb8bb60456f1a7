/* A library that owns the loop, and calls the program back for each client. */
#include <sys/socket.h>
#include <unistd.h>

__attribute__((noipa)) static void fire(int client, void (*callback)(int))
{
	callback(client);
	close(client);
}

void loop_run(int listener, void (*callback)(int))
{
	for (int client; (client = accept(listener, NULL, NULL)) >= 0;)
		fire(client, callback);
}
