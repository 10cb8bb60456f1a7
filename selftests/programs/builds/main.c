/* A program in three files, for every kind of build. With PLUGIN it loads the parser at run time. */
#include <dlfcn.h>
#include <stdio.h>

int parse(const char *input, size_t size);
int visit(int (*visitor)(const char *, size_t), const char *input, size_t size);

int main(void)
{
	char input[16];
	size_t size = fread(input, 1, sizeof(input), stdin);

#ifdef PLUGIN
	int (*parse)(const char *, size_t) = dlsym(dlopen(PLUGIN, RTLD_NOW), "parse");
#endif
	printf("parsed %d\n", visit(parse, input, size));
	return 0;
}
