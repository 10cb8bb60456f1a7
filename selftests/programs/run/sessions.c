/* Faults that need the lines of a text to work together. The argument names one. */
#include "structure.h"

static bool has_secret(const char *text, size_t offset)
{
	return strlen(text) >= 8 && hash(text, 8) == hash(getenv("SIGNATURE") + offset, 8);
}

/* After a greeting, the same three commands must come twice. Only a hash of them all is compared. */
static void twice(void)
{
	char *line = strtok((char *)input, "\n");
	uint64_t history = 0;

	if (!line || !has_secret(line, 0))
		return;
	while ((line = strtok(NULL, "\n")))
		history = history * 3 + hash(line, strlen(line));

	const uint64_t session = (hash("login", 5) * 3 + hash("open", 4)) * 3 + hash(getenv("SIGNATURE") + 8, 8);
	if (hash(&history, 8) == hash(&(uint64_t){ session * 28 }, 8))
		fault();
}

/* Only the first kind of line shows its mark to a solver. The fault needs the same mark in the second kind. */
static void marked(void)
{
	const char *text = (const char *)input, *colon = strchr(text, ':');

	if (has_secret(text, 0) && colon && strncmp(colon + 1, "\x01\x7f\x02\x7f", 4) == 0)
		sink = puts("marked");
	if (has_secret(text, 8) && colon && puts("second") >= 0 && hash(colon + 1, 4) == hash("\x01\x7f\x02\x7f", 4))
		fault();
}

/* Lines of the form "let name = <value>", where a value may use another name as $name; in it. */
CALLED static void expand(const char *name, size_t length, unsigned depth)
{
	char head[64];

	snprintf(head, sizeof(head), "let %.*s = <", (int)length, name);

	const char *line = strstr((char *)input, head), *end = line ? strchr(line, '>') : NULL;
	const char *use = end ? memchr(line, '$', end - line) : NULL;
	static const char *seen[200];

	for (unsigned i = 0; i < depth; i++)
		if (hash(&seen[i], sizeof(line)) == hash(&line, sizeof(line)))
			return;
	seen[depth] = line;
	if (depth + 1 == sizeof(seen) / sizeof(seen[0]))
		fault();
	if (use && memchr(use, ';', end - use))
		expand(use + 1, strcspn(use + 1, ";"), depth + 1);
}

static void chain(void)
{
	const char *use = strstr((char *)input, "print $");

	if (use)
		expand(use + 7, strcspn(use + 7, ";"), 0);
}

int main(int argc, char **argv)
{
	size = fread(input, 1, sizeof(input) - 1, stdin);
	if (argc < 2)
		return 2;
	if (strcmp(argv[1], "twice") == 0)
		twice();
	else if (strcmp(argv[1], "marked") == 0)
		marked();
	else
		chain();
	return 0;
}
