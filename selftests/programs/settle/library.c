/* Public functions that main() never calls. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
	char text[8];
} Document;

static volatile int sink;

__attribute__((noinline)) static void crash_on(int found, int wanted)
{
	if (found == wanted)
		sink = *(volatile int *)8; /* @inner */
}

void take_buffer(const unsigned char *bytes, size_t size)
{
	if (size > 2)
		crash_on(bytes[2], 'b');
}

void take_file(FILE *file, int mode)
{
	if (mode == 7 && fgetc(file) == 'f')
		abort(); /* @file */
}

Document *document_parse(const char *text)
{
	Document *document = calloc(1, sizeof(*document));

	strncpy(document->text, text, sizeof(document->text) - 1);
	return document;
}

void document_print(const Document *document)
{
	if (document->text[1] == 'd')
		abort(); /* @object */
}

void take_callback(void (*callback)(void))
{
	callback(); /* @callback */
}

int main(void)
{
	return getchar() == 'x';
}
