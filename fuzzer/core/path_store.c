#include "path_store.h"

#include "arrays.h"

#include <xxhash.h>

/* A piece is the part of a path within one window of this many nodes. A key lists the numbers of the path's pieces. */
#define WINDOW 256

typedef struct {
	NodeId window;
	uint16_t count;
	uint8_t offsets[WINDOW]; /* only `count` are allocated */
} Piece;

struct PathStore {
	GPtrArray *pieces;
	GHashTable *numbers; /* 1 + the index of each piece */
	NodeId *nodes;	     /* room for one path */
	size_t node_count;
};

static size_t size_of(const Piece *piece)
{
	return offsetof(Piece, offsets) + piece->count;
}

static guint hash_piece(gconstpointer piece)
{
	return (guint)XXH3_64bits(piece, size_of(piece));
}

static gboolean are_equal(gconstpointer a, gconstpointer b)
{
	return size_of(a) == size_of(b) && memcmp(a, b, size_of(a)) == 0;
}

PathStore *path_store_new(size_t node_count)
{
	PathStore *store = g_new0(PathStore, 1);

	store->pieces = g_ptr_array_new_with_free_func(g_free);
	store->numbers = g_hash_table_new(hash_piece, are_equal);
	store->nodes = g_new(NodeId, node_count);
	return store;
}

void path_store_free(PathStore *store)
{
	g_hash_table_unref(store->numbers);
	g_ptr_array_unref(store->pieces);
	g_free(store->nodes);
	g_free(store);
}

static uint32_t intern(PathStore *store, const Piece *piece)
{
	const uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(store->numbers, piece));

	if (known)
		return known - 1;

	Piece *kept = g_memdup2(piece, size_of(piece));
	g_ptr_array_add(store->pieces, kept);
	g_hash_table_insert(store->numbers, kept, GUINT_TO_POINTER(store->pieces->len));
	store->node_count += piece->count;
	return store->pieces->len - 1;
}

GBytes *path_store_put(PathStore *store, Path path)
{
	g_autoptr(GArray) numbers = numbers_new();

	for (size_t i = 0; i < path.count;) {
		Piece piece = { .window = path.nodes[i] / WINDOW };

		while (i < path.count && path.nodes[i] / WINDOW == piece.window)
			piece.offsets[piece.count++] = path.nodes[i++] % WINDOW;
		g_array_append_vals(numbers, &(uint32_t){ intern(store, &piece) }, 1);
	}
	return g_bytes_new(numbers->data, numbers->len * sizeof(uint32_t));
}

Path path_store_get(PathStore *store, GBytes *key)
{
	size_t size, count = 0;
	const uint32_t *numbers = g_bytes_get_data(key, &size);

	for (size_t i = 0; i < size / sizeof(*numbers); i++) {
		const Piece *piece = store->pieces->pdata[numbers[i]];

		for (unsigned j = 0; j < piece->count; j++)
			store->nodes[count++] = piece->window * WINDOW + piece->offsets[j];
	}
	return (Path){ store->nodes, count };
}

size_t path_store_count_nodes(const PathStore *store)
{
	return store->node_count;
}
