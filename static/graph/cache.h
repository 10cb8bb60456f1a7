/* Graphs kept from earlier runs, in the invoking user's cache folder. A cache that cannot be used only costs time. */
#pragma once

#include "graph.h"

/* `variant` is whatever else decides the graph, beside the program's files and ebfuzz itself. */
char *graph_cache_key(const Program *program, const char *variant);

/* NULL if there is none for the key. */
Graph *graph_cache_read(const char *key);
void graph_cache_write(const char *key, const Graph *graph);
