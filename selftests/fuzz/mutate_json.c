#include "fuzzer/output/files.h"
#include "parsers.h"

#define ODD_VALUES                                                                                                  \
	"[null, true, 0, 1, 2, -1, 0.5, 2147483648, 4294967296, 9223372036854775807, -9223372036854775808, 1e308, " \
	"-1e308, \"\", \"\\u0000\", \"../a\", \"/\", \"%00%ff\", \"{0}\", \"%s\", [], [null], [[]], {}, [{}]]"

/* Where a value stands. */
typedef struct {
	json_t *parent;
	const char *key; /* NULL in an array */
	size_t index;
	json_t *value;
} Member;

static void list_members(json_t *parent, GArray *members)
{
	const char *key;
	json_t *value;
	size_t index;

	json_object_foreach(parent, key, value) {
		g_array_append_vals(members, &(Member){ parent, key, 0, value }, 1);
		list_members(value, members);
	}
	json_array_foreach(parent, index, value) {
		g_array_append_vals(members, &(Member){ parent, NULL, index, value }, 1);
		list_members(value, members);
	}
}

static void change(Rng *rng, const Member *member, const Member *other)
{
	g_autoptr(json_t) odd = json_loads(ODD_VALUES, JSON_ALLOW_NUL, NULL);
	g_autoptr(json_t) value = json_deep_copy(
		rng_below(rng, 3) ? json_array_get(odd, rng_below(rng, json_array_size(odd))) : other->value);
	unsigned how = rng_below(rng, 4);

	if (member->key && how == 0)
		json_object_del(member->parent, member->key);
	else if (member->key)
		json_object_set(member->parent, how == 1 && other->key ? other->key : member->key, value);
	else if (how == 0)
		json_array_remove(member->parent, member->index);
	else if (how == 1)
		json_array_append(member->parent, member->value);
	else
		json_array_set(member->parent, member->index, value);
}

char *mutate_json(Rng *rng, const void *data, size_t size)
{
	g_autoptr(json_t) document = json_loadb(data, size, JSON_ALLOW_NUL, NULL);
	g_autoptr(GArray) members = g_array_new(false, false, sizeof(Member));

	list_members(document, members);
	if (!members->len)
		return NULL;

	const Member *all = (const Member *)members->data, *member = &all[rng_below(rng, members->len)];
	change(rng, member, &all[rng_below(rng, members->len)]);
	return json_dumps(document, JSON_COMPACT);
}
