/* Takes each kind of way that compiled code can take, as C or as C++. With an argument, crashes in the library. */
#include "words.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile int sink, limit = 5;
static jmp_buf escape;

APART __attribute__((cold)) static void complain(int value)
{
	sink = -value;
}

APART static int twice(int value)
{
	return sink = 2 * value;
}

APART static int thrice(int value)
{
	return sink = 3 * value;
}

static int (*volatile operations[])(int) = { twice, thrice };

APART static int hand_over(int value)
{
	return value & 2 ? twice(value + 1) : operations[value & 1](value);
}

/* The loop makes the compiler load the table's address long before the jump. */
APART static void dispatch(const char *text)
{
	for (; *text; text++) {
		switch (*text) {
		case 'a':
			sink += twice(1);
			break;
		case 'b':
			sink ^= thrice(2);
			break;
		case 'c':
			sink -= 7;
			break;
		case 'd':
			complain(4);
			sink++;
			break;
		case 'e':
			sink *= hand_over(sink);
			break;
		case 'f':
			sink |= 64;
			break;
		default:
			sink = 0;
		}
	}
}

APART static void interpret(const char *text)
{
	static void *const labels[] = { &&stop, &&add, &&shift };

	goto *labels[*text++ - '0'];
add:
	sink += 3;
	goto *labels[*text++ - '0'];
shift:
	sink <<= 1;
	goto *labels[*text++ - '0'];
stop:
	sink = 1;
}

APART static void give_up(void)
{
	longjmp(escape, 1);
}

APART static void recover(void)
{
	if (setjmp(escape))
		sink = 9;
	else
		give_up();
}

static int by_value(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void on_signal(int number)
{
	sink = number;
}

#ifdef __cplusplus
namespace shapes
{
struct Shape {
	virtual int sides(int scale) = 0;
};

struct Square : Shape {
	APART int sides(int scale) override
	{
		if (scale == limit)
			throw scale;
		return 4;
	}
};
} // namespace shapes

APART static void measure(void)
{
	shapes::Square square;
	shapes::Shape *volatile shape = &square;

	try {
		sink = shape->sides(1) + shape->sides(limit);
	} catch (int scale) {
		sink = twice(scale);
	}
}
#else
#define measure()
#endif

static inline __attribute__((always_inline)) void look_up(const char *word)
{
	sink = words_find(word, twice); /* @look_up */
}

APART static void handle(const char *word)
{
	look_up("stop");
	look_up(word); /* @handle */
	if (sink == 0x1badcafe)
		complain(1);
}

static void (*volatile handler)(const char *) = handle;

int main(int argc, char **argv)
{
	int numbers[] = { 3, limit, 2 };

	signal(SIGUSR1, on_signal);
	if (getenv("TOUR_WAITS") && puts("ready") > 0 && fflush(stdout) == 0)
		pause();
	if (getenv("TOUR_STOPS"))
		raise(SIGSTOP);
	dispatch("abcdefg");
	interpret("12210");
	for (int i = 0; i < limit; i++)
		hand_over(i);
	recover();
	qsort(numbers, 3, sizeof(int), by_value);
	measure();
	handler(argc > 1 ? argv[1] : "go"); /* @main */
	_exit(0);
}
