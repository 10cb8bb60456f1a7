#include "fuzzer/engine/packed_path.h"
#include "unit.h"

static const struct {
	NodeId nodes[6];
	size_t count, bytes;
} paths[] = {
	{ { 0 }, 0, 0 },
	{ { 0, 1, 128, 255 }, 4, 4 },
	{ { 128, 16511, 32895 }, 3, 7 },
	{ { 5, GRAPH_NONE - 1 }, 2, 6 },
};

START_TEST(a_path_comes_back_whole_from_few_bytes)
{
	g_autoptr(GBytes) packed = path_pack((Path){ paths[_i].nodes, paths[_i].count });
	NodeId nodes[G_N_ELEMENTS(paths[_i].nodes)] = { 0 };

	ck_assert_uint_eq(g_bytes_get_size(packed), paths[_i].bytes);
	ck_assert_uint_eq(path_unpack(packed, nodes).count, paths[_i].count);
	ck_assert_mem_eq(nodes, paths[_i].nodes, sizeof(nodes));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_path_comes_back_whole_from_few_bytes, 0, G_N_ELEMENTS(paths));
}
