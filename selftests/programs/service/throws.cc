// Throws through the frames that are traced, and hangs on one request.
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

extern "C" void handle(const char *bytes, size_t length)
{
	while (length == 19 && !memcmp(bytes, "spin until the end\n", length))
		caught = 0;
	try {
		check(bytes); // handle
	} catch (const std::exception &) {
		caught = caught + 1;
	}
}
