#include "capture.h"

#include "arrays.h"
#include "packet.h"

#include <pcap/pcap.h>

#define MAX_CONNECTIONS 10000

/* Bytes that are kept of a connection's requests, and of its answers. */
#define MAX_REQUEST_BYTES (1 << 20)
#define MAX_ANSWER_BYTES (1 << 16)

/* Segments that may wait for an earlier one. */
#define MAX_EARLY_SEGMENTS 256

typedef struct {
	uint32_t sequence;
	GBytes *bytes;
} Segment;

/* One direction of a connection. */
typedef struct {
	bool is_open, is_cut;
	uint32_t first, next; /* sequence numbers */
	size_t size;
	GArray *early; /* Segment */
} Stream;

enum {
	TO_SERVICE,
	TO_CLIENT,
	DIRECTIONS
};

typedef struct {
	Endpoint client, service;
	Stream streams[DIRECTIONS];
	Conversation *conversation;
	bool was_answered; /* since the last request */
} Flow;

typedef struct {
	const Address *address;
	uint16_t port;
	GHashTable *open; /* the endpoints of a client and a service -> their latest Flow */
	GPtrArray *flows;
} Reader;

bool is_capture(const char *path)
{
	g_autofree char *name = g_ascii_strdown(path, -1);

	/* A queue names an input for the seed that it came from. */
	return (g_str_has_suffix(name, ".pcap") || g_str_has_suffix(name, ".pcapng")) && !strstr(name, ",orig:");
}

static void conversation_free(void *data)
{
	Conversation *conversation = data;

	ARRAY_FOR_EACH(CapturedTurn, turn, conversation->turns)
		g_byte_array_unref(turn->request);
	g_array_unref(conversation->turns);
	g_byte_array_unref(conversation->answers);
	g_free(conversation);
}

static void flow_free(void *data)
{
	Flow *flow = data;

	for (Stream *stream = flow->streams; stream < flow->streams + DIRECTIONS; stream++) {
		ARRAY_FOR_EACH(Segment, segment, stream->early)
			g_bytes_unref(segment->bytes);
		g_array_unref(stream->early);
	}
	g_clear_pointer(&flow->conversation, conversation_free);
	g_free(flow);
}

static GBytes *key_of(Endpoint client, Endpoint service)
{
	return g_bytes_new((Endpoint[]){ client, service }, 2 * sizeof(Endpoint));
}

static Flow *find_flow(const Reader *reader, Endpoint client, Endpoint service)
{
	g_autoptr(GBytes) key = key_of(client, service);

	return g_hash_table_lookup(reader->open, key);
}

/* The client is who sent the SYN. In a capture that began later it is the other end from the service's port. */
static Flow *open_flow(Reader *reader, const Packet *packet)
{
	bool is_answer =
		packet->is_syn ? packet->is_ack : packet->from.port == reader->port && packet->to.port != reader->port;
	Flow *flow = g_new0(Flow, 1);

	flow->client = is_answer ? packet->to : packet->from;
	flow->service = is_answer ? packet->from : packet->to;
	for (Stream *stream = flow->streams; stream < flow->streams + DIRECTIONS; stream++)
		stream->early = g_array_new(FALSE, FALSE, sizeof(Segment));
	flow->conversation = g_new(Conversation, 1);
	*flow->conversation = (Conversation){ g_array_new(FALSE, FALSE, sizeof(CapturedTurn)), g_byte_array_new() };
	g_ptr_array_add(reader->flows, flow);
	g_hash_table_replace(reader->open, key_of(flow->client, flow->service), flow);
	return flow;
}

static void deliver(Flow *flow, unsigned direction, Input bytes, bool is_datagram)
{
	Conversation *conversation = flow->conversation;
	Stream *stream = &flow->streams[direction];
	size_t limit = direction == TO_CLIENT ? MAX_ANSWER_BYTES : MAX_REQUEST_BYTES;
	size_t kept = MIN(bytes.length, limit - MIN(stream->size, limit));

	stream->size += bytes.length;
	if (direction == TO_CLIENT) {
		g_byte_array_append(conversation->answers, bytes.bytes, kept);
		flow->was_answered = true;
		return;
	}
	if (!kept)
		return;
	if (is_datagram || flow->was_answered || !conversation->turns->len)
		g_array_append_vals(conversation->turns,
				    &(CapturedTurn){ g_byte_array_new(), flow->streams[TO_CLIENT].size }, 1);
	g_byte_array_append(g_array_index(conversation->turns, CapturedTurn, conversation->turns->len - 1).request,
			    bytes.bytes, kept);
	flow->was_answered = false;
}

/* Takes what is new in it. Returns false if it comes after a gap. */
static bool take_segment(Flow *flow, unsigned direction, uint32_t sequence, Input bytes)
{
	Stream *stream = &flow->streams[direction];
	uint32_t repeated = stream->next - sequence;

	if (repeated < bytes.length) {
		deliver(flow, direction, (Input){ bytes.bytes + repeated, bytes.length - repeated }, false);
		stream->next = sequence + bytes.length;
	}
	return (int32_t)repeated >= 0;
}

static void take_early_segments(Flow *flow, unsigned direction)
{
	GArray *early = flow->streams[direction].early;

	for (unsigned i = 0; i < early->len; i++) {
		Segment segment = g_array_index(early, Segment, i);

		if (!take_segment(flow, direction, segment.sequence, input_of(segment.bytes)))
			continue;
		g_bytes_unref(segment.bytes);
		g_array_remove_index_fast(early, i);
		i = -1;
	}
}

static void take_packet(Reader *reader, const Packet *packet)
{
	Flow *sent = find_flow(reader, packet->from, packet->to),
	     *flow = sent ?: find_flow(reader, packet->to, packet->from);
	const Stream *requests = sent ? &sent->streams[TO_SERVICE] : NULL;

	/* A client may use its port again. */
	if (!flow || (requests && packet->is_syn && requests->is_open && requests->first != packet->sequence))
		flow = open_flow(reader, packet);

	unsigned direction = memcmp(&packet->from, &flow->client, sizeof(Endpoint)) == 0 ? TO_SERVICE : TO_CLIENT;
	Stream *stream = &flow->streams[direction];
	if (!stream->is_open)
		stream->first = stream->next = packet->sequence;
	stream->is_open = true;
	stream->is_cut |= packet->is_cut;
	if (packet->type == SOCK_DGRAM)
		deliver(flow, direction, packet->payload, true);
	else if (take_segment(flow, direction, packet->sequence, packet->payload))
		take_early_segments(flow, direction);
	else if (packet->payload.length && stream->early->len < MAX_EARLY_SEGMENTS)
		g_array_append_vals(
			stream->early,
			&(Segment){ packet->sequence, g_bytes_new(packet->payload.bytes, packet->payload.length) }, 1);
}

static bool read_packets(Reader *reader, const char *path, bool is_told, GError **error)
{
	char problem[PCAP_ERRBUF_SIZE];
	pcap_t *capture = pcap_open_offline(path, problem);

	if (!capture)
		return fail(error, "cannot read the capture %s: %s; save it again as pcap or pcapng", path, problem);

	int link = pcap_datalink(capture), status = 0;
	struct pcap_pkthdr *header;
	const uint8_t *bytes;
	Packet packet;
	if (!packet_link_is_known(link)) {
		pcap_close(capture);
		return fail(error,
			    "%s holds frames of type %s; capture on an Ethernet, a loopback or the 'any' interface",
			    path, pcap_datalink_val_to_description_or_dlt(link));
	}
	while (reader->flows->len <= MAX_CONNECTIONS && (status = pcap_next_ex(capture, &header, &bytes)) == 1)
		if (packet_parse(link, (Input){ bytes, header->caplen }, &packet) &&
		    packet.type == reader->address->type)
			take_packet(reader, &packet);
	if (status == PCAP_ERROR && is_told)
		note("the rest of %s cannot be read (%s), so only the packets before that are used", path,
		     pcap_geterr(capture));
	pcap_close(capture);
	if (reader->flows->len > MAX_CONNECTIONS)
		return fail(error, "%s has more than the limit of %d connections; filter it with tcpdump", path,
			    MAX_CONNECTIONS);
	return true;
}

static bool choose_port(Reader *reader, const char *path, GError **error)
{
	g_autoptr(GArray) ports = numbers_new();

	for (unsigned i = 0; i < reader->flows->len; i++) {
		const Flow *flow = reader->flows->pdata[i];

		if (flow->conversation->turns->len)
			numbers_add(ports, flow->service.port);
	}
	if (!ports->len)
		return fail(error, "%s has nothing that a client sent over %s; capture a session with the service",
			    path, reader->address->type == SOCK_STREAM ? "TCP" : "UDP");
	if (ports->len > 1 && !numbers_contain(ports, reader->port))
		return fail(error,
			    "%s has requests to %u ports, such as %u and %u, and none to %s; keep one with 'tcpdump -r "
			    "%s -w NEW port N'",
			    path, ports->len, g_array_index(ports, uint32_t, 0), g_array_index(ports, uint32_t, 1),
			    reader->address->text, path);
	if (ports->len == 1)
		reader->port = g_array_index(ports, uint32_t, 0);
	return true;
}

GPtrArray *capture_read(const char *path, const Address *address, bool is_told, GError **error)
{
	g_autoptr(GHashTable) open =
		g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
	g_autoptr(GPtrArray) flows = g_ptr_array_new_with_free_func(flow_free);
	Reader reader = { address, address->any.sa_family == AF_UNIX ? 0 : ntohs(address->v4.sin_port), open, flows };
	unsigned incomplete = 0;

	if (!read_packets(&reader, path, is_told, error) || !choose_port(&reader, path, error))
		return NULL;

	GPtrArray *conversations = g_ptr_array_new_with_free_func(conversation_free);
	for (unsigned i = 0; i < flows->len; i++) {
		Flow *flow = flows->pdata[i];
		const Stream *requests = &flow->streams[TO_SERVICE];

		if (flow->service.port != reader.port || !flow->conversation->turns->len)
			continue;
		incomplete += requests->is_cut || requests->early->len || requests->size > MAX_REQUEST_BYTES;
		g_ptr_array_add(conversations, g_steal_pointer(&flow->conversation));
	}
	if (is_told)
		note("%s has %u connection%s to port %u", path, conversations->len, conversations->len == 1 ? "" : "s",
		     reader.port);
	if (is_told && incomplete)
		note("%u of those end early, at a lost or cut packet or after %d MB; capture with 'tcpdump -s 0'",
		     incomplete, MAX_REQUEST_BYTES >> 20);
	return conversations;
}
