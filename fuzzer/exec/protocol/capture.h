/* The connections in a .pcap or .pcapng file. */
#pragma once

#include "fuzzer/config/address.h"

#include <stdint.h>

/* What the client sent before the service spoke again, or one datagram. */
typedef struct {
	GByteArray *request;
	size_t answered; /* bytes that the service had sent before it */
} CapturedTurn;

typedef struct {
	GArray *turns;	     /* CapturedTurn; there is at least one */
	GByteArray *answers; /* the first of them */
} Conversation;

/* By its name. */
bool is_capture(const char *path);

/*
 * The Conversations with a service at this address. A capture with nothing for its port must have one other service.
 * With `is_told`, notes say what was taken and what the capture lacks.
 */
GPtrArray *capture_read(const char *path, const Address *address, bool is_told, GError **error);
