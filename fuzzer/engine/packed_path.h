/* A path in about a byte for each node. A long campaign's memory is mostly its entries' paths. */
#pragma once

#include "plan.h"

GBytes *path_pack(Path path);

/* `nodes` has room for every node of the graph. */
Path path_unpack(GBytes *packed, NodeId *nodes);
