// Throws through the frames that are traced, hangs on one request, and takes its time over another.
#include <cstring>
#include <stdexcept>

static volatile int caught;

__attribute__((noipa)) static void reject(const char *bytes)
{
	if (*bytes == 'T')
		throw std::runtime_error("rejected"); // throw
}

__attribute__((noipa)) static void check(const char *bytes)
{
	reject(bytes); // check
	caught = caught - 1;
}

__attribute__((noipa)) static void count()
{
	for (int i = 0; i < 50000000; i++)
		caught = i;
	for (int i = 0; i < 50000000; i++)
		caught = -i;
}

extern "C" void handle(const char *bytes, size_t length)
{
	while (length == 19 && !memcmp(bytes, "spin until the end\n", length))
		caught = 0;
	if (length == 18 && !memcmp(bytes, "count up and down\n", length))
		count();
	try {
		check(bytes); // handle
	} catch (const std::exception &) {
		caught = caught + 1;
	}
}
