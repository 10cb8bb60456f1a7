/* How a service's input is cut into messages, as written in [service] split or framing. */
#pragma once

#include "errors.h"

#include <stdint.h>

/* Bytes. Room for any line ending or marker between messages. */
#define SEPARATOR_SIZE 32

typedef struct {
	uint8_t bytes[SEPARATOR_SIZE];
	size_t length; /* 0 if there is none */
} Separator;

typedef enum {
	LENGTH_UNSET,
	LENGTH_AUTO, /* it is yet to be learnt from the seeds */
	LENGTH_BIG_ENDIAN,
	LENGTH_LITTLE_ENDIAN,
	LENGTH_VARINT, /* seven bits to a byte, the lowest first */
} LengthKind;

/* A message ends this many bytes after the field, plus `extra`. */
typedef struct {
	LengthKind kind;
	unsigned offset, width; /* in bytes; a varint has no width */
	int extra;
} LengthField;

/* With neither, an input is one message. */
typedef struct {
	Separator split;
	LengthField length;
} Framing;

bool length_field_parse(const char *text, LengthField *field, GError **error);
char *length_field_text(const LengthField *field);
