#include "patch.h"

#include "sites.h"
#include "static/graph/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Bytes from the start of a stub within which its call ends: at most three pushes of 64-bit constants precede it. */
#define STUB_HEAD_MAX 64

enum {
	OPCODE_NOP = 0x90,
	OPCODE_JUMP = 0xe9,
	OPCODE_INCREMENT_BYTE = 0xfe,
	OPCODE_INCREMENT_WORD = 0xff,
};

/* A node's slot is a first byte, then seven that are one instruction whatever that byte is. */
static const uint8_t idle_node[] = { NODE_SLOT_BYTES };
static const uint8_t idle_hook[] = { HOOK_SLOT_BYTES }, idle_call[] = { STUB_CALL_BYTES };
static const uint8_t seven_byte_nop[] = { 0x0f, 0x1f, 0x80, 0, 0, 0, 0 };
/* Without a probe the first byte is a DS prefix, which changes nothing and keeps the slot one instruction. */
#define PREFIX_DS 0x3e

typedef struct {
	uint8_t *bytes;
	size_t size;
} Copy;

struct Patch {
	const Graph *graph;
	Copy copies[];
};

static bool copy_module(const Graph *graph, uint32_t index, const char *folder, Copy *copy, GError **error)
{
	const Module *module = &graph->modules[index];
	g_autoptr(Binary) binary = binary_open(graph_string(graph, module->path), error);
	if (!binary)
		return false;
	if (strcmp(binary->build_id, graph_string(graph, module->build_id)) != 0)
		return fail(error, "%s was rebuilt while ebfuzz was using it; start again", binary->path);

	g_autofree char *path = g_strdup_printf("%s/%u", folder, index);
	int file = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0700);
	if (file < 0)
		return fail_errno(error, "cannot create %s", path);

	/* Reserving the space first turns a full disk into an error and not a SIGBUS. */
	void *bytes = MAP_FAILED;
	errno = posix_fallocate(file, 0, (off_t)binary->file.size);
	if (errno == 0 && fchmod(file, 0755) == 0)
		bytes = mmap(NULL, binary->file.size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (bytes == MAP_FAILED)
		fail_errno(error, "cannot copy %s to %s", binary->path, path);
	else
		*copy = (Copy){ memcpy(bytes, binary->file.data, binary->file.size), binary->file.size };
	close(file);
	return bytes != MAP_FAILED;
}

/* Where `bytes` first stand within `room` bytes from an offset, or NULL. */
static uint8_t *find_bytes(const Copy *copy, uint32_t offset, size_t room, const uint8_t *bytes, size_t size)
{
	return offset < copy->size ? memmem(copy->bytes + offset, MIN(room, copy->size - offset), bytes, size) : NULL;
}

static uint8_t *stub_call(const Patch *patch, const Slot *slot)
{
	return find_bytes(&patch->copies[slot->module], slot->stub, STUB_HEAD_MAX, idle_call, sizeof(idle_call));
}

static bool is_idle(const Patch *patch, const Slot *slot, const uint8_t *idle, size_t size)
{
	return find_bytes(&patch->copies[slot->module], slot->offset, size, idle, size);
}

/* The first slot that is not what the site table says, or that has another's stub. NULL if there is none. */
static const Slot *find_damaged_slot(const Patch *patch)
{
	const Graph *graph = patch->graph;
	g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);

	for (NodeId node = 0; node < graph->node_count; node++)
		SPAN_FOR_EACH(i, graph->nodes[node].slots)
			if (!is_idle(patch, &graph->slots[i], idle_node, sizeof(idle_node)))
				return &graph->slots[i];
	for (HookId hook = 0; hook < graph->hook_count; hook++) {
		SPAN_FOR_EACH(i, graph->hooks[hook].slots) {
			const Slot *slot = &graph->slots[i];
			uint8_t *call = stub_call(patch, slot);
			const Slot *owner = g_hash_table_lookup(owners, call) ?: slot;

			if (!call || owner->offset != slot->offset ||
			    !is_idle(patch, slot, idle_hook, sizeof(idle_hook)))
				return slot;
			g_hash_table_insert(owners, call, (void *)slot);
		}
	}
	return NULL;
}

Patch *patch_new(const Graph *graph, const char *folder, GError **error)
{
	g_autoptr(Patch) patch = g_malloc0(sizeof(Patch) + graph->module_count * sizeof(Copy));

	patch->graph = graph;
	for (uint32_t i = 0; i < graph->module_count; i++)
		if (!copy_module(graph, i, folder, &patch->copies[i], error))
			return NULL;

	const Slot *damaged = graph->flags & GRAPH_MACHINE_CODE ? NULL : find_damaged_slot(patch);
	if (damaged) {
		fail(error,
		     "section " SITES_SECTION
		     " of %s does not fit its code at offset 0x%x; rebuild it, and rewrite it with no other tool",
		     graph_string(graph, graph->modules[damaged->module].path), damaged->offset);
		return NULL;
	}
	return g_steal_pointer(&patch);
}

void patch_free(Patch *patch)
{
	if (!patch)
		return;
	for (uint32_t i = 0; i < patch->graph->module_count; i++)
		if (patch->copies[i].bytes)
			munmap(patch->copies[i].bytes, patch->copies[i].size);
	g_free(patch);
}

static uint8_t *bytes_at(const Patch *patch, uint32_t module, uint32_t offset, size_t size)
{
	g_assert(module < patch->graph->module_count && offset + size <= patch->copies[module].size);
	return patch->copies[module].bytes + offset;
}

static uint8_t *node_slot(const Patch *patch, uint32_t index)
{
	const Slot *slot = &patch->graph->slots[index];

	return bytes_at(patch, slot->module, slot->offset, sizeof(idle_node));
}

static void put_word(uint8_t *at, uint32_t word)
{
	memcpy(at, &word, sizeof(word));
}

static void patch_increment(Patch *patch, NodeId node, uint8_t opcode, uint32_t address)
{
	const uint8_t increment_absolute[] = { opcode, 0x04, 0x25 };

	SPAN_FOR_EACH(i, patch->graph->nodes[node].slots) {
		uint8_t *slot = node_slot(patch, i);
		if (slot[0] != OPCODE_NOP)
			slot[0] = PREFIX_DS;
		put_word(mempcpy(slot + 1, increment_absolute, sizeof(increment_absolute)), address);
	}
}

void patch_counter(Patch *patch, NodeId node, uint32_t address)
{
	patch_increment(patch, node, OPCODE_INCREMENT_BYTE, address);
}

void patch_wide_counter(Patch *patch, NodeId node, uint32_t address)
{
	patch_increment(patch, node, OPCODE_INCREMENT_WORD, address);
}

void patch_probe(Patch *patch, NodeId node)
{
	SPAN_FOR_EACH(i, patch->graph->nodes[node].slots) {
		uint8_t *slot = node_slot(patch, i);
		if (slot[0] == idle_node[0])
			memcpy(slot + 1, seven_byte_nop, sizeof(seven_byte_nop));
		slot[0] = OPCODE_NOP;
	}
}

void patch_call(Patch *patch, NodeId node, uint32_t entry)
{
	static const uint8_t nop_and_call_absolute[] = { OPCODE_NOP, 0xff, 0x14, 0x25 };

	SPAN_FOR_EACH(i, patch->graph->nodes[node].slots)
		put_word(mempcpy(node_slot(patch, i), nop_and_call_absolute, sizeof(nop_and_call_absolute)), entry);
}

void patch_hook(Patch *patch, HookId hook, uint32_t entry, uint32_t tag)
{
	SPAN_FOR_EACH(i, patch->graph->hooks[hook].slots) {
		const Slot *slot = &patch->graph->slots[i];
		uint8_t *jump = bytes_at(patch, slot->module, slot->offset, sizeof(idle_hook));
		if (jump[0] == OPCODE_JUMP)
			continue;

		uint8_t *call = stub_call(patch, slot);
		put_word(call + STUB_TAG_OFFSET, tag);
		put_word(call + STUB_ENTRY_OFFSET, entry);
		jump[0] = OPCODE_JUMP;
		put_word(jump + 1, slot->stub - slot->offset - sizeof(idle_hook));
	}
}
