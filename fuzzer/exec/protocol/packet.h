/* A captured frame, cut down to its TCP segment or UDP datagram. */
#pragma once

#include "fuzzer/exec/input.h"

typedef struct {
	uint8_t host[16];
	uint16_t port;
} Endpoint;

typedef struct {
	int type; /* SOCK_STREAM or SOCK_DGRAM */
	Endpoint from, to;
	uint32_t sequence; /* of the payload's first byte */
	bool is_syn, is_ack;
	bool is_cut; /* the capture or a fragment has only the start of the payload */
	Input payload;
} Packet;

/* `link` is one of libpcap's DLT_ numbers. */
bool packet_link_is_known(int link);

/* False for any other protocol, and for a frame that is damaged. */
bool packet_parse(int link, Input frame, Packet *packet);
