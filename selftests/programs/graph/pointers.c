/* Ways for a function pointer to travel. Each use_X calls only to_X, though all have one type. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
#define TARGET(name)                          \
	static void name(int value)           \
	{                                     \
		printf(#name " %d\n", value); \
	}

typedef void Action(int);

struct pair {
	Action *first, *second;
	long padding[4];
};

TARGET(to_first)
TARGET(to_second)
TARGET(to_wrapped)
TARGET(to_other_wrapped)
TARGET(to_grown)
TARGET(to_variadic)
TARGET(to_integer)
TARGET(to_table)
TARGET(to_thread)
TARGET(to_specific)
TARGET(to_text)
TARGET(to_section)
TARGET(on_signal)
TARGET(on_action)

APART void use_first(const struct pair *pair)
{
	pair->first(0);
}

APART void use_second(Action **field)
{
	(*field)(0);
}

APART void copy_pair(struct pair *to, const struct pair *from)
{
	*to = *from;
}

APART void *checked_malloc(size_t size)
{
	void *block = malloc(size);
	if (!block)
		abort();
	return block;
}

APART void use_wrapped(Action **box)
{
	(*box)(0);
}

APART void use_other_wrapped(Action **box)
{
	(*box)(0);
}

APART void use_grown(Action **array, int count)
{
	array = realloc(array, count * sizeof(*array));
	array[count - 1](0);
}

APART void use_variadic(int count, ...)
{
	va_list list;

	va_start(list, count);
	va_arg(list, Action *)(count);
	va_end(list);
}

APART void use_integer(uintptr_t tagged)
{
	((Action *)(tagged & ~(uintptr_t)1))(0);
}

struct command {
	const char *name;
	Action *action;
} commands[] = { { "keyword", to_table }, { "other", NULL } };

APART void use_table(int index)
{
	commands[index].action(0);
}

static void *use_thread(void *pair)
{
	((struct pair *)pair)->first(0);
	return NULL;
}

APART void use_specific(pthread_key_t key)
{
	((Action *)pthread_getspecific(key))(0);
}

APART void use_text(const char *text)
{
	Action *action;

	if (sscanf(text, "%p", (void **)&action) == 1)
		action(0);
}

static Action *const registered __attribute__((used, section("actions"))) = to_section;
extern Action *const __start_actions[];

APART void use_section(int index)
{
	__start_actions[index](0);
}

APART void use_cast(void (*visit)(void *, void *))
{
	visit(NULL, NULL);
}

static int takes_fewer(void *item)
{
	return puts(item);
}

static int compare(const void *a, const void *b)
{
	return memcmp(a, b, 1);
}

APART void use_qsort(char *text)
{
	qsort(text, strlen(text), 1, compare);
}

APART void use_strlen(const char *text)
{
	printf("%zu\n", strlen(text));
}

static void on_leaving(void)
{
	puts("leaving");
}

__attribute__((constructor)) static void before_main(void)
{
	puts("before");
}

__attribute__((destructor)) static void after_main(void)
{
	puts("after");
}

APART void aliased(void)
{
	puts("aliased");
}

void alias(void) __attribute__((weak, alias("aliased")));

static jmp_buf recovery;

APART void jumps_back(void)
{
	longjmp(recovery, 1);
}

APART void use_setjmp(void)
{
	if (setjmp(recovery) == 0)
		jumps_back();
}

void never_used(void)
{
	puts("unused");
}

static void use_the_heap(int count)
{
	Action **box = checked_malloc(sizeof(*box)), **other_box = checked_malloc(sizeof(*box));
	Action **array = malloc(sizeof(*array));

	*box = to_wrapped;
	*other_box = to_other_wrapped;
	*array = to_grown;
	use_wrapped(box);
	use_other_wrapped(other_box);
	use_grown(array, count);
}

static void use_libc(char *text)
{
	struct pair for_thread = { .first = to_thread };
	char printed[32];
	pthread_t thread;
	pthread_key_t key;

	pthread_create(&thread, NULL, use_thread, &for_thread);
	pthread_join(thread, NULL);
	pthread_key_create(&key, NULL);
	pthread_setspecific(key, to_specific);
	use_specific(key);
	snprintf(printed, sizeof(printed), "%p", to_text);
	use_text(printed);
	use_qsort(text);
	use_strlen(text);
	signal(SIGUSR1, on_signal);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = on_action }, NULL);
	atexit(on_leaving);
}

int main(int argc, char **argv)
{
	struct pair pair = { .first = to_first, .second = to_second }, copy;

	copy_pair(&copy, &pair);
	use_first(&copy);
	use_second(&copy.second);
	use_the_heap(argc);
	use_variadic(argc, to_variadic);
	use_integer((uintptr_t)to_integer | (argc > 9));
	use_table(argc - 1);
	use_section(argc - 1);
	use_cast((void (*)(void *, void *))takes_fewer);
	use_libc(argv[0]);
	use_setjmp();
	alias();
	return 0;
}
