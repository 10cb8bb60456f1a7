#include "packet.h"

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <pcap/dlt.h>
#include <pcap/sll.h>

#define VLAN_TAG_SIZE 4
#define ETHERTYPE_OUTER_VLAN 0x88a8

typedef struct {
	int link;
	unsigned size; /* of its header */
	int type_at;   /* where that holds an Ethernet type, or -1 */
} Link;

static const Link links[] = {
	{ DLT_EN10MB, ETHER_HDR_LEN, offsetof(struct ether_header, ether_type) },
	{ DLT_LINUX_SLL, SLL_HDR_LEN, offsetof(struct sll_header, sll_protocol) },
	{ DLT_LINUX_SLL2, SLL2_HDR_LEN, offsetof(struct sll2_header, sll2_protocol) },
	{ DLT_NULL, sizeof(uint32_t), -1 },
	{ DLT_LOOP, sizeof(uint32_t), -1 },
	{ DLT_RAW, 0, -1 },
	{ DLT_IPV4, 0, -1 },
	{ DLT_IPV6, 0, -1 },
};

static const Link *link_of(int link)
{
	for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
		if (links[i].link == link)
			return &links[i];
	return NULL;
}

bool packet_link_is_known(int link)
{
	return link_of(link);
}

/* A copy, since a header need not be aligned. */
static bool take(Input *rest, void *header, size_t size)
{
	memcpy(header, rest->bytes, MIN(size, rest->length));
	return input_skip(rest, size);
}

static bool skip_link(const Link *link, Input *rest)
{
	const uint8_t *type = rest->bytes + MAX(link->type_at, 0);

	if (!input_skip(rest, link->size) || link->type_at < 0)
		return link->type_at < 0 && rest->length;
	for (;; type = rest->bytes - sizeof(uint16_t)) {
		unsigned number = type[0] << 8 | type[1];

		if (number != ETHERTYPE_VLAN && number != ETHERTYPE_OUTER_VLAN)
			return (number == ETHERTYPE_IP || number == ETHERTYPE_IPV6) && rest->length;
		if (!input_skip(rest, VLAN_TAG_SIZE))
			return false;
	}
}

/* A short frame is padded, and one that the network card is yet to segment may state no length. */
static void keep_stated(Input *rest, size_t stated, Packet *packet)
{
	packet->is_cut |= stated > rest->length;
	rest->length = stated ? MIN(stated, rest->length) : rest->length;
}

/* These two return the protocol inside, or -1. */
static int read_ipv4(Input *rest, Packet *packet)
{
	Input whole = *rest;
	struct ip header;

	if (!take(&whole, &header, sizeof(header)) || ntohs(header.ip_off) & IP_OFFMASK)
		return -1;
	memcpy(packet->from.host, &header.ip_src, sizeof(header.ip_src));
	memcpy(packet->to.host, &header.ip_dst, sizeof(header.ip_dst));
	packet->is_cut = ntohs(header.ip_off) & IP_MF;
	keep_stated(rest, ntohs(header.ip_len), packet);
	return input_skip(rest, header.ip_hl * sizeof(uint32_t)) ? header.ip_p : -1;
}

static int read_ipv6(Input *rest, Packet *packet)
{
	struct ip6_hdr header;
	struct ip6_ext extension;

	if (!take(rest, &header, sizeof(header)))
		return -1;
	memcpy(packet->from.host, &header.ip6_src, sizeof(header.ip6_src));
	memcpy(packet->to.host, &header.ip6_dst, sizeof(header.ip6_dst));
	keep_stated(rest, ntohs(header.ip6_plen), packet);

	int next = header.ip6_nxt;
	for (; next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS; next = extension.ip6e_nxt)
		if (!take(rest, &extension, sizeof(extension)) ||
		    !input_skip(rest, (extension.ip6e_len + 1) * sizeof(uint64_t) - sizeof(extension)))
			return -1;
	return next;
}

bool packet_parse(int link, Input frame, Packet *packet)
{
	struct tcphdr tcp;
	struct udphdr udp;

	*packet = (Packet){ .payload = frame };
	if (!skip_link(link_of(link), &packet->payload))
		return false;

	unsigned version = packet->payload.bytes[0] >> 4;
	int protocol = version == 4   ? read_ipv4(&packet->payload, packet)
		       : version == 6 ? read_ipv6(&packet->payload, packet)
				      : -1;
	if (protocol == IPPROTO_UDP && take(&packet->payload, &udp, sizeof(udp))) {
		packet->type = SOCK_DGRAM;
		packet->from.port = ntohs(udp.source);
		packet->to.port = ntohs(udp.dest);
		return true;
	}
	if (protocol != IPPROTO_TCP || !take(&packet->payload, &tcp, sizeof(tcp)))
		return false;
	packet->type = SOCK_STREAM;
	packet->from.port = ntohs(tcp.source);
	packet->to.port = ntohs(tcp.dest);
	packet->is_syn = tcp.syn;
	packet->is_ack = tcp.ack;
	packet->sequence = ntohl(tcp.seq) + tcp.syn;
	return input_skip(&packet->payload, tcp.doff * sizeof(uint32_t) - sizeof(tcp));
}
