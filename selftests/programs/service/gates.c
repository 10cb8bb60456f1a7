/* A fault behind a jump table, a sum of two fields in a callee, and a product. None is in the input as it is compared.
 */
#include <stdint.h>
#include <string.h>

#define KEEP __attribute__((noipa))

static int *volatile nowhere;
static volatile int work;

KEEP static int is_balanced(const uint32_t *fields)
{
	if (fields[0] * 5 + 0x1234567 != 0x7654321)
		return 0;
	work++;
	return 1;
}

KEEP static void store(const uint32_t *fields)
{
	if (is_balanced(fields) && fields[1] * 2654435761u == 0xdeadbeef)
		*nowhere = 1; /* store */
	work++;
}

KEEP static void dispatch(const uint32_t *fields)
{
	switch (fields[2]) {
	case 0x5eed0000:
		work += 3;
		break;
	case 0x5eed0001:
		work *= 5;
		break;
	case 0x5eed0002:
		work -= 7;
		break;
	case 0x5eed0003:
		work ^= 9;
		break;
	case 0x5eed0005:
		work <<= 1;
		break;
	case 0x5eed0009:
		store(fields);
		break;
	}
	work++;
}

KEEP void handle(const char *bytes, size_t length)
{
	uint32_t fields[3];

	if (length < sizeof(fields))
		return;
	memcpy(fields, bytes, sizeof(fields));
	dispatch(fields);
	work++;
}
