/* What .eh_frame tells, and stripping leaves: where functions and their frames lie, and where exceptions land. */
#pragma once

#include "image.h"
#include "machine.h"

#include <elfutils/libdw.h>

typedef struct {
	uint32_t address, end;
} AddressRange;

/* An exception from a call in the range goes on at `pad`. */
typedef struct {
	uint32_t address, end, pad;
} Landing;

typedef struct {
	Dwarf_CFI *rules;
	GArray *ranges;	  /* AddressRange, by address: one for each function or cold part */
	GArray *landings; /* Landing, by address */
} Unwind;

Unwind *unwind_read(const Image *image);
void unwind_free(Unwind *unwind);

/* The CFA is this register plus this offset. */
typedef struct {
	Register base;
	int32_t offset;
} FrameRule;

FrameRule unwind_rule(const Unwind *unwind, uint32_t address);

/* Whether more than the return address is known to be on the stack, which rules out an entry and a tail call. */
bool unwind_has_frame(const Unwind *unwind, uint32_t address);

/* 0 if there is none. */
uint32_t unwind_landing_pad(const Unwind *unwind, uint32_t call);
