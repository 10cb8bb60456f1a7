/*
 * libdw finds a unit through .debug_aranges, which clang leaves out, and a function by walking its unit each time.
 * So units, and the functions of each unit that is asked about, are indexed here by their own ranges.
 */
#include "debug_file.h"

#include "debug_search.h"
#include "scopes.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

typedef struct {
	Dwarf_Addr low, high;
	Dwarf_Die die;
} Range;

struct DebugFile {
	const char *path, *build_id;
	DebugSearch search;
	Dwfl *session;
	Dwfl_Module *module;
	Dwarf_Addr start, bias;
	GArray *units;	       /* Range; NULL until the first lookup */
	GHashTable *functions; /* a unit's Dwarf_CU -> its functions' Ranges */
	GHashTable *answers;   /* address -> Frames */
};

const char *build_id_text(const unsigned char *bytes, int length)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (int i = 0; i < length; i++)
		g_string_append_printf(text, "%02x", bytes[i]);
	return length > 0 ? g_intern_string(text->str) : NULL;
}

DebugFile *debug_file_open(const char *path, GError **error)
{
	struct stat status;

	if (stat(path, &status) != 0) {
		fail_errno(error, "cannot read the program %s", path);
		return NULL;
	}

	DebugFile *file = g_new0(DebugFile, 1);
	file->path = path_as_mapped(path);
	file->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	file->answers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	debug_search_init(&file->search, path);
	file->session = dwfl_begin(&file->search.callbacks);
	/* A report can name any path, and opening a pipe or a device could block. */
	file->module = S_ISREG(status.st_mode) ? dwfl_report_elf(file->session, path, path, -1, 0, true) : NULL;
	if (!file->module || dwfl_report_end(file->session, NULL, NULL) != 0) {
		fail(error, "%s is not a readable ELF file; name the program's binary itself", path);
		debug_file_free(file);
		return NULL;
	}

	const unsigned char *id = NULL;
	GElf_Addr id_address;
	int id_length = dwfl_module_build_id(file->module, &id, &id_address);

	file->build_id = build_id_text(id, id_length);
	dwfl_module_info(file->module, NULL, &file->start, NULL, NULL, NULL, NULL, NULL);
	return file;
}

void debug_file_free(DebugFile *file)
{
	if (!file)
		return;
	g_clear_pointer(&file->units, g_array_unref);
	g_hash_table_unref(file->functions);
	g_hash_table_unref(file->answers);
	dwfl_end(file->session);
	g_free(file->search.folders);
	g_free(file);
}

const char *debug_file_path(const DebugFile *file)
{
	return file->path;
}

const char *debug_file_build_id(const DebugFile *file)
{
	return file->build_id;
}

Dwfl_Module *debug_file_module(const DebugFile *file)
{
	return file->module;
}

static void add_ranges(GArray *ranges, Dwarf_Die *die)
{
	Range range = { .die = *die };
	Dwarf_Addr base;

	/* The linker leaves the code that it dropped at address 0 or 1. */
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &range.low, &range.high)) > 0;)
		if (range.low > 1)
			g_array_append_val(ranges, range);
}

static Dwarf_Die *find_range(GArray *ranges, Dwarf_Addr address)
{
	for (unsigned i = 0; i < ranges->len; i++) {
		Range *range = &g_array_index(ranges, Range, i);

		if (range->low <= address && address < range->high)
			return &range->die;
	}
	return NULL;
}

static Dwarf_Die *find_unit(DebugFile *file, Dwarf_Addr address)
{
	if (!file->units) {
		Dwarf *dwarf = dwfl_module_getdwarf(file->module, &file->bias);
		Dwarf_CU *unit = NULL;
		Dwarf_Die die;

		file->units = g_array_new(FALSE, FALSE, sizeof(Range));
		while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0)
			add_ranges(file->units, &die);
	}
	return find_range(file->units, address - file->bias);
}

/* gcc puts functions inside namespaces, classes and other functions. */
static void add_functions(GArray *ranges, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;

	if (depth == NESTING_LIMIT || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			add_ranges(ranges, &die);
		if (tag != DW_TAG_inlined_subroutine)
			add_functions(ranges, &die, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static Dwarf_Die *find_function(DebugFile *file, Dwarf_Die *unit, Dwarf_Addr address)
{
	GArray *ranges = g_hash_table_lookup(file->functions, unit->cu);

	if (!ranges) {
		Dwarf_Die split = { 0 };

		dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
		ranges = g_array_new(FALSE, FALSE, sizeof(Range));
		add_functions(ranges, split.addr ? &split : unit, 0);
		g_hash_table_insert(file->functions, unit->cu, ranges);
	}
	return find_range(ranges, address);
}

/* Appends the inlined calls under `parent` that hold the address, outermost first. */
static bool add_inlined_calls(GArray *scopes, Dwarf_Die *parent, Dwarf_Addr address, unsigned depth)
{
	Dwarf_Die die;

	if (depth == NESTING_LIMIT || dwarf_child(parent, &die) != 0)
		return false;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
			g_array_append_val(scopes, die);
			add_inlined_calls(scopes, &die, address, depth + 1);
			return true;
		}
		if (tag == DW_TAG_lexical_block && add_inlined_calls(scopes, &die, address, depth + 1))
			return true;
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

static const char *find_symbol(DebugFile *file, Dwarf_Addr address)
{
	GElf_Off offset;
	GElf_Sym symbol;
	const char *name = dwfl_module_addrinfo(file->module, address, &offset, &symbol, NULL, NULL, NULL);

	return name && offset < symbol.st_size ? name : NULL;
}

static GArray *find_frames(DebugFile *file, Dwarf_Addr address)
{
	GArray *frames = g_array_new(FALSE, FALSE, sizeof(Frame));
	g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	Frame frame = { .module = file->path, .build_id = file->build_id, .offset = address };
	Dwarf_Die *unit = find_unit(file, address);
	Dwarf_Die *function = unit ? find_function(file, unit, address - file->bias) : NULL;
	/* Searching the symbols is the slowest step. */
	const char *symbol = function && scope_string(function, DW_AT_linkage_name) ? NULL : find_symbol(file, address);

	if (unit)
		locate_instruction(&frame, unit, address - file->bias);
	if (function)
		add_inlined_calls(calls, function, address - file->bias, 0);
	for (unsigned i = calls->len; i-- > 0;) {
		frame.function = scope_name(&g_array_index(calls, Dwarf_Die, i), NULL);
		g_array_append_val(frames, frame);
		locate_call(&frame, unit, &g_array_index(calls, Dwarf_Die, i));
	}
	frame.function = scope_name(function, symbol);
	if (frame.function || frame.file)
		g_array_append_val(frames, frame);
	return frames;
}

const GArray *debug_file_lookup(DebugFile *file, uint64_t address)
{
	/* systemd counts from the start of the file, which is another number in a program that is not a PIE. */
	if (address < file->start)
		address += file->start;

	GArray *frames = g_hash_table_lookup(file->answers, GSIZE_TO_POINTER(address));
	if (!frames) {
		frames = find_frames(file, address);
		g_hash_table_insert(file->answers, GSIZE_TO_POINTER(address), frames);
	}
	return frames->len ? frames : NULL;
}
