#include "fuzzer/exec/protocol/capture.h"

#include "parsers.h"

static void add_samples(GPtrArray *samples)
{
	add_files(samples, "selftests/fuzz/samples/*.{pcap,pcapng}");
}

static bool parse(const uint8_t *data, size_t size)
{
	const Address address = { .type = SOCK_STREAM, .v4.sin_family = AF_INET };
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) conversations = capture_read(input_file(data, size), &address, false, &error);

	for (unsigned i = 0; conversations && i < conversations->len; i++)
		g_assert(((Conversation *)conversations->pdata[i])->turns->len > 0);
	return check_outcome(conversations, error);
}

const Parser parser_capture = { "capture", add_samples, parse };
