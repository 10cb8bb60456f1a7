/* A graph's arrays as one block of bytes, which is also the format of the cache. */
#pragma once

#include "graph.h"

typedef enum {
	TABLE_CONSTANTS, /* these four first, as they need 8-byte alignment */
	TABLE_OPERANDS,
	TABLE_DEFINITIONS,
	TABLE_CONDITIONS,
	TABLE_MODULES,
	TABLE_FUNCTIONS,
	TABLE_NODES,
	TABLE_HOOKS,
	TABLE_LOCATIONS,
	TABLE_PLACES,
	TABLE_SLOTS,
	TABLE_LINKS,
	TABLE_TOKENS,
	TABLE_REGISTRATIONS,
	TABLE_PROBES,
	TABLE_EXTENTS,
	TABLE_STRINGS,
	TABLE_COUNT
} Table;

GArray *storage_table_new(Table table);
GBytes *storage_pack(GArray *const tables[TABLE_COUNT], uint32_t flags);

/* NULL if the bytes are damaged. They must be writable, for graph_add_call(). */
Graph *storage_unpack(GBytes *storage);
