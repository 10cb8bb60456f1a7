/* Each node is stored as its distance from the one before, in LEB128. */
#include "packed_path.h"

#define MORE 0x80
#define BITS 7
#define MOST_BYTES 5

GBytes *path_pack(Path path)
{
	g_autofree uint8_t *bytes = g_new(uint8_t, path.count *MOST_BYTES);
	size_t length = 0;

	for (size_t i = 0; i < path.count; i++) {
		NodeId gap = path.nodes[i] - (i ? path.nodes[i - 1] : 0);

		for (; gap >= MORE; gap >>= BITS)
			bytes[length++] = gap | MORE;
		bytes[length++] = gap;
	}
	return g_bytes_new(bytes, length);
}

Path path_unpack(GBytes *packed, NodeId *nodes)
{
	size_t length, count = 0;
	const uint8_t *bytes = g_bytes_get_data(packed, &length);
	NodeId node = 0;

	for (size_t i = 0, shift = 0; i < length; i++) {
		node += (NodeId)(bytes[i] & ~MORE) << shift;
		shift = bytes[i] & MORE ? shift + BITS : 0;
		if (!shift)
			nodes[count++] = node;
	}
	return (Path){ nodes, count };
}
