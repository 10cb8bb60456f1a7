/* Private copies of a program's modules, with chosen slots brought to life. All other slots stay NOPs. */
#pragma once

#include "graph.h"

typedef struct Patch Patch;

/* Copies module i to `folder`/i. Fails if it is no longer what the graph describes, or its site table is damaged.
 * The copies of machine code must be left as they are. */
Patch *patch_new(const Graph *graph, const char *folder, GError **error);

/* Closes the copies, so that they can be run. They stay in their folder. */
void patch_free(Patch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patch, patch_free)

/* Makes the node add 1 to the byte at `address`, which is below 2 GiB. */
void patch_counter(Patch *patch, NodeId node, uint32_t address);

/* The same for a counter of 32 bits. */
void patch_wide_counter(Patch *patch, NodeId node, uint32_t address);

/* Makes the first byte of each of the node's slots a one-byte NOP, the cheapest place for a uprobe. */
void patch_probe(Patch *patch, NodeId node);

/*
 * Makes the node call the function whose address is stored at `entry`, in place of its counter. That function must keep
 * every register but the flags. The four bytes before its return address are `entry`.
 */
void patch_call(Patch *patch, NodeId node, uint32_t entry);

/*
 * Makes the hook call the function whose address is stored at `entry`, which is below 2 GiB. That function is entered
 * clear of the red zone, must keep every register but the flags, and finds above its return address, 8 bytes each:
 * `tag` (below 2^31), the first operand, the second, and for HOOK_BYTES the length.
 */
void patch_hook(Patch *patch, HookId hook, uint32_t entry, uint32_t tag);
