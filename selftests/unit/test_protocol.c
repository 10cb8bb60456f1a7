/* Messages, quotes of answers, and captures. */
#include "fuzzer/exec/protocol/learning.h"
#include "fuzzer/exec/protocol/messages.h"
#include "unit.h"

#include <glib/gstdio.h>
#include <pcap/pcap.h>

#define BYTES(literal) ((Input){ (const uint8_t *)(literal), sizeof(literal) - 1 })

enum {
	SYN = 0x02,
	ACK = 0x10
};

static Framing framing_of(const char *text)
{
	Framing framing = { 0 };

	ck_assert(length_field_parse(text, &framing.length, NULL));
	return framing;
}

static char *sizes_of(const Framing *framing, Input input)
{
	g_autoptr(GArray) messages = messages_cut(framing, input);
	GString *text = g_string_new(NULL);

	for (unsigned i = 0; i < messages->len; i++)
		g_string_append_printf(text, "%zu ", g_array_index(messages, Input, i).length);
	return g_string_free(text, FALSE);
}

START_TEST(an_input_is_cut_by_its_lengths)
{
	const struct {
		const char *framing;
		Input input;
		const char *sizes;
	} cases[] = {
		{ "length:1:2:be", BYTES("A\0\2xyB\0\0C\0\11z"), "5 3 4 " },
		{ "Length: 0:4:LE:-4", BYTES("\6\0\0\0xy\2\0\0\0z"), "6 5 " },
		{ "length:1:varint", BYTES("A\201\0xB\1"), "4 2 " },
		{ "length:0:8:be", BYTES("\377\377\377\377\377\377\377\377x"), "9 " },
		{ "length:0:1:be", BYTES("\1a\1b" NEXT_MESSAGE "c"), "4 1 " },
		{ "length:0:1:be", BYTES(""), "0 " },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		Framing framing = framing_of(cases[i].framing);
		g_autofree char *sizes = sizes_of(&framing, cases[i].input);

		ck_assert_str_eq(sizes, cases[i].sizes);
	}
	ck_assert(!length_field_parse("length:1:9:be", &(LengthField){ 0 }, NULL));
	ck_assert(!length_field_parse("length:1:2", &(LengthField){ 0 }, NULL));
}
END_TEST

START_TEST(a_length_follows_its_message)
{
	const char *const framings[] = { "length:1:2:be", "length:1:2:le", "length:1:varint" };
	Framing framing = framing_of(framings[_i]);
	g_autoptr(GByteArray) message = g_byte_array_new_take(g_malloc0(400), 400);
	size_t empty = message_stated_size(&framing.length, (Input){ message->data, message->len });

	message_mend(&framing.length, message, 300);
	ck_assert_uint_eq(message_stated_size(&framing.length, (Input){ message->data, message->len }),
			  empty + 300 + message->len - 400);
}
END_TEST

START_TEST(quotes_are_filled_in_from_the_answers)
{
	g_autoptr(GBytes) filled = message_fill_in(
		BYTES("\0{{answer after id=}} {{answer at 1 2}} {{answer after no}}{{answer at 99 4}}{{answer at}}"),
		BYTES("\1\0\2 id=old; id=n3w-1;"));

	ck_assert(input_equal(input_of(filled), BYTES("\0n3w-1 \0\2 {{answer at}}")));
}
END_TEST

typedef struct {
	uint16_t from, to;
	uint32_t sequence;
	uint8_t flags;
	Input payload;
} Segment;

typedef struct {
	int link;
	Input header;
	bool is_v6;
} Link;

static const Link links[] = {
	{ DLT_EN10MB, BYTES("destinsource\x08\0"), false },
	{ DLT_EN10MB, BYTES("destinsource\x81\0\0\7\x86\xdd"), true },
	{ DLT_LINUX_SLL, BYTES("\0\0\3\4\0\6address.\x08\0"), false },
	{ DLT_LINUX_SLL2, BYTES("\x86\xdd\0\0\0\0\0\1\3\4\0\6address."), true },
	{ DLT_NULL, BYTES("\2\0\0\0"), false },
	{ DLT_RAW, BYTES(""), false },
};

static void dump(pcap_dumper_t *file, const Link *link, const Segment *segment)
{
	uint8_t v4[20] = { 0x45, [3] = 40 + segment->payload.length, [9] = IPPROTO_TCP };
	uint8_t v6[40] = { 0x60, [5] = 20 + segment->payload.length, IPPROTO_TCP };
	uint32_t tcp[5] = { htonl((uint32_t)segment->from << 16 | segment->to), htonl(segment->sequence), 0,
			    htonl(5U << 28 | segment->flags << 16) };
	g_autoptr(GByteArray) frame = g_byte_array_new();

	g_byte_array_append(frame, link->header.bytes, link->header.length);
	g_byte_array_append(frame, link->is_v6 ? v6 : v4, link->is_v6 ? sizeof(v6) : sizeof(v4));
	g_byte_array_append(frame, (const uint8_t *)tcp, sizeof(tcp));
	g_byte_array_append(frame, segment->payload.bytes, segment->payload.length);
	g_byte_array_append(frame, (const uint8_t *)"padding", 7);
	pcap_dump((u_char *)file, &(struct pcap_pkthdr){ .caplen = frame->len, .len = frame->len }, frame->data);
}

/* The seeds with a | after each, or the error. `segments` ends with one from port 0. */
static GString *seeds_of(const Link *link, const Segment *segments, LengthField *learnt)
{
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL), *path = g_build_filename(folder, "Session.PCAP", NULL);
	g_autofree char *text =
		g_strdup_printf("[service]\npid = 1\naddress = tcp://127.0.0.1:80\n[campaign]\nseeds = %s\n", path);
	pcap_t *dead = pcap_open_dead(link->link, UINT16_MAX);
	pcap_dumper_t *file = pcap_dump_open(dead, path);
	g_autoptr(GError) error = NULL;

	for (; segments->from; segments++)
		dump(file, link, segments);
	pcap_dump_close(file);
	pcap_close(dead);

	g_autoptr(Config) config = config_parse(text, path, NULL, NULL);
	g_autoptr(GPtrArray) seeds = framing_learn(config, &error) ? inputs_read(config, path, &error) : NULL;
	GString *joined = g_string_new(error ? error->message : NULL);
	for (unsigned i = 0; seeds && i < seeds->len; i++)
		g_string_append_c(g_string_append_len(joined, g_bytes_get_data(seeds->pdata[i], NULL),
						      (gssize)g_bytes_get_size(seeds->pdata[i])),
				  '|');
	*learnt = config->service.framing.length;
	g_unlink(path);
	g_rmdir(folder);
	return joined;
}

START_TEST(each_connection_of_a_capture_is_a_seed)
{
	const Segment segments[] = {
		{ 80, 5001, 7, ACK, BYTES("late start") },
		{ 5000, 80, UINT32_MAX - 2, SYN, BYTES("") },
		{ 80, 5000, 0, SYN | ACK, BYTES("") },
		{ 5000, 80, 1, ACK, BYTES("IN") },
		{ 5000, 80, UINT32_MAX - 1, ACK, BYTES("LOG") },
		{ 5000, 80, UINT32_MAX - 1, ACK, BYTES("LOGI") },
		{ 6000, 22, 1, ACK, BYTES("other service") },
		{ 80, 5000, 1, ACK, BYTES("Welcome; token=4f9a11c2\n") },
		{ 5000, 80, 3, ACK, BYTES("USE 4f9a11c2 Welcome") },
		{ 5001, 80, 9, ACK, BYTES("QUIT") },
		{ 5000, 80, 900, SYN, BYTES("") },
		{ 5000, 80, 901, ACK, BYTES("again") },
		{ 0 },
	};
	LengthField learnt;
	g_autoptr(GString) seeds = seeds_of(&links[_i], segments, &learnt);

	ck_assert_str_eq(seeds->str, "QUIT|LOGIN" NEXT_MESSAGE "USE {{answer after token=}} Welcome|again|");
	ck_assert_int_eq(learnt.kind, LENGTH_UNSET);
}
END_TEST

START_TEST(a_length_field_is_learnt_from_a_capture_of_another_port)
{
	const Segment segments[] = {
		{ 5000, 81, 0, SYN, BYTES("") },
		{ 5000, 81, 1, ACK, BYTES("A\7\0\0\0abc") },
		{ 81, 5000, 1, ACK, BYTES("ok") },
		{ 5000, 81, 9, ACK, BYTES("B\5\0\0\0dC\4\0\0\0") },
		{ 0 },
	};
	LengthField learnt;
	g_autoptr(GString) seeds = seeds_of(&links[0], segments, &learnt);
	g_autofree char *text = length_field_text(&learnt);

	ck_assert_str_eq(text, "length:1:4:le:-4");
	ck_assert_uint_eq(seeds->len, 8 + 11 + 1);
}
END_TEST

START_TEST(a_binary_id_is_quoted_by_its_place)
{
	const Segment segments[] = {
		{ 80, 5000, 1, ACK, BYTES("\1\0\x9a\x41\xc7\x33\xee\0") },
		{ 5000, 80, 1, ACK, BYTES("\2\x9a\x41\xc7\x33\xee\5") },
		{ 0 },
	};
	LengthField learnt;
	g_autoptr(GString) seeds = seeds_of(&links[0], segments, &learnt);

	ck_assert_str_eq(seeds->str, "\2{{answer at 2 5}}\5|");
}
END_TEST

START_TEST(a_capture_of_other_services_or_of_nothing_is_refused)
{
	const Segment others[] = { { 5000, 22, 1, ACK, BYTES("a") }, { 5000, 23, 1, ACK, BYTES("b") }, { 0 } };
	LengthField learnt;
	g_autoptr(GString) two = seeds_of(&links[0], others, &learnt), none = seeds_of(&links[0], others + 2, &learnt);
	g_autoptr(GString) radio = seeds_of(&(Link){ DLT_IEEE802_11, BYTES(""), false }, others, &learnt);

	ck_assert_ptr_nonnull(strstr(two->str, "2 ports, such as 22 and 23"));
	ck_assert_ptr_nonnull(strstr(none->str, "nothing that a client sent over TCP"));
	ck_assert_ptr_nonnull(strstr(radio->str, "802.11"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, an_input_is_cut_by_its_lengths);
	tcase_add_loop_test(tests, a_length_follows_its_message, 0, 3);
	tcase_add_test(tests, quotes_are_filled_in_from_the_answers);
	tcase_add_loop_test(tests, each_connection_of_a_capture_is_a_seed, 0, G_N_ELEMENTS(links));
	tcase_add_test(tests, a_length_field_is_learnt_from_a_capture_of_another_port);
	tcase_add_test(tests, a_binary_id_is_quoted_by_its_place);
	tcase_add_test(tests, a_capture_of_other_services_or_of_nothing_is_refused);
}
