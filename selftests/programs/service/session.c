/*
 * A protocol whose messages are a letter, a length of two bytes and a body. H gets a new id. With that id, O opens a
 * file and W writes to it. Writing after C, which closes it, is the bug.
 */
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>

#define KEEP __attribute__((noipa))
#define HEADER 3
#define ID_SIZE 16

extern int current_client;

static char id[ID_SIZE + 1];
static int file, *volatile open_file;
static volatile int was_opened, requests;

KEEP static void store(void)
{
	if (was_opened)
		*open_file = 1; /* store */
	requests++;
}

static void greet(void)
{
	unsigned long number = 0;

	getrandom(&number, sizeof(number), 0);
	snprintf(id, sizeof(id), "%016lx", number | 1);
	dprintf(current_client, "hello, your id is %s\n", id);
}

KEEP static void dispatch(char letter, const char *body, size_t length)
{
	if (letter == 'H')
		greet();
	if (!*id || length < ID_SIZE || memcmp(body, id, ID_SIZE) != 0)
		return;
	if (letter == 'O')
		was_opened = 1, open_file = &file;
	if (letter == 'C')
		open_file = NULL;
	if (letter == 'W')
		store();
	requests++;
}

/* Each read must be one message. */
KEEP void handle(const char *bytes, size_t length)
{
	if (length < HEADER || (size_t)((unsigned char)bytes[1] << 8 | (unsigned char)bytes[2]) != length - HEADER)
		return;
	dispatch(bytes[0], bytes + HEADER, length - HEADER);
	requests++;
}
