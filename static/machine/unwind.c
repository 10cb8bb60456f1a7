#include "unwind.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0x70

/* Reads bytes that lie at an address. Past their end it gives zeros. */
typedef struct {
	ByteRange bytes;
	uint64_t address;
} Cursor;

static uint64_t take(Cursor *cursor, size_t size)
{
	uint64_t value = 0;

	size = MIN(size, cursor->bytes.size);
	if (!size)
		return 0;
	memcpy(&value, cursor->bytes.data, size);
	cursor->bytes = (ByteRange){ cursor->bytes.data + size, cursor->bytes.size - size };
	cursor->address += size;
	return value;
}

static uint64_t take_leb128(Cursor *cursor)
{
	uint64_t value = 0, byte = 0x80;

	for (unsigned shift = 0; byte & 0x80 && shift < 64; shift += 7) {
		byte = take(cursor, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* Addresses are below 4 GB, so the sum wraps to the right one without sign extension. */
static uint32_t take_encoded(Cursor *cursor, uint8_t encoding)
{
	static const uint8_t sizes[ENCODING_FORMAT + 1] = {
		[DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8,
		[DW_EH_PE_sdata2] = 2, [DW_EH_PE_sdata4] = 4, [DW_EH_PE_sdata8] = 8,
	};
	if (encoding == DW_EH_PE_omit)
		return 0;

	uint32_t base = (encoding & ENCODING_BASE) == DW_EH_PE_pcrel ? cursor->address : 0;
	size_t size = sizes[encoding & ENCODING_FORMAT];
	uint32_t value = size ? take(cursor, size) : take_leb128(cursor);
	return value ? base + value : 0;
}

/* The call-site table at the start of a function's language-specific data. */
static void read_landings(Unwind *unwind, const Image *image, uint32_t function, uint32_t table)
{
	Cursor cursor = { image_bytes(image, table), table };
	uint32_t pads = take_encoded(&cursor, take(&cursor, 1)) ?: function;

	if (take(&cursor, 1) != DW_EH_PE_omit)
		take_leb128(&cursor);

	uint8_t encoding = take(&cursor, 1);
	uint64_t size = take_leb128(&cursor);
	cursor.bytes.size = MIN(cursor.bytes.size, size);
	while (cursor.bytes.size) {
		uint32_t start = function + take_encoded(&cursor, encoding);
		uint32_t end = start + take_encoded(&cursor, encoding), pad = take_encoded(&cursor, encoding);

		take_leb128(&cursor);
		if (pad)
			g_array_append_vals(unwind->landings, &(Landing){ start, end, pads + pad }, 1);
	}
}

typedef struct {
	uint8_t code, landings;
} Encodings;

static Encodings encodings_of(const Dwarf_CIE *common)
{
	Encodings encodings = { DW_EH_PE_absptr, DW_EH_PE_omit };
	Cursor cursor = { { common->augmentation_data, common->augmentation_data_size }, 0 };

	for (const char *letter = common->augmentation; *letter; letter++) {
		if (*letter == 'R')
			encodings.code = take(&cursor, 1);
		else if (*letter == 'L')
			encodings.landings = take(&cursor, 1);
		else if (*letter == 'P')
			take_encoded(&cursor, take(&cursor, 1));
	}
	return encodings;
}

static void read_function(Unwind *unwind, const Image *image, Cursor cursor, Encodings encodings)
{
	uint32_t start = take_encoded(&cursor, encodings.code);
	AddressRange range = { start, start + take_encoded(&cursor, encodings.code & ENCODING_FORMAT) };

	g_array_append_val(unwind->ranges, range);
	take_leb128(&cursor);

	uint32_t table = take_encoded(&cursor, encodings.landings);
	if (table)
		read_landings(unwind, image, start, table);
}

Unwind *unwind_read(const Image *image)
{
	Unwind *unwind = g_new(Unwind, 1);
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(binary_find_section(image->binary, ".eh_frame", &header), NULL);
	const unsigned char *ident = image->binary->file.data;
	Dwarf_CFI_Entry entry, common;
	Dwarf_Off next = 0, unused;

	*unwind = (Unwind){ dwarf_getcfi_elf(image->binary->elf), g_array_new(false, false, sizeof(AddressRange)),
			    g_array_new(false, false, sizeof(Landing)) };
	while (data && dwarf_next_cfi(ident, data, true, next, &next, &entry) == 0) {
		if (dwarf_cfi_cie_p(&entry) ||
		    dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &common) != 0 ||
		    !dwarf_cfi_cie_p(&common))
			continue;

		Cursor cursor = { { entry.fde.start, entry.fde.end - entry.fde.start },
				  header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf) };
		read_function(unwind, image, cursor, encodings_of(&common.cie));
	}
	sort_by_key(unwind->ranges);
	sort_by_key(unwind->landings);
	return unwind;
}

void unwind_free(Unwind *unwind)
{
	dwarf_cfi_end(unwind->rules);
	g_array_unref(unwind->ranges);
	g_array_unref(unwind->landings);
	g_free(unwind);
}

static Register from_dwarf(Dwarf_Word number)
{
	static const Register first[] = { REGISTER_RAX, REGISTER_RDX, REGISTER_RCX, REGISTER_RBX,
					  REGISTER_RSI, REGISTER_RDI, REGISTER_RBP, REGISTER_RSP };

	if (number < G_N_ELEMENTS(first))
		return first[number];
	return number < REGISTER_RIP ? (Register)number : REGISTER_NONE;
}

FrameRule unwind_rule(const Unwind *unwind, uint32_t address)
{
	FrameRule rule = { REGISTER_NONE, 0 };
	Dwarf_Frame *frame;
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_cfi_addrframe(unwind->rules, address, &frame) != 0)
		return rule;
	if (dwarf_frame_cfa(frame, &operations, &count) == 0 && count == 1 && operations->atom == DW_OP_bregx)
		rule = (FrameRule){ from_dwarf(operations->number), (int32_t)operations->number2 };
	free(frame);
	return rule;
}

bool unwind_has_frame(const Unwind *unwind, uint32_t address)
{
	FrameRule rule = unwind_rule(unwind, address);

	return rule.base != REGISTER_NONE && (rule.base != REGISTER_RSP || rule.offset != sizeof(uint64_t));
}

uint32_t unwind_landing_pad(const Unwind *unwind, uint32_t call)
{
	unsigned after = index_from_key(unwind->landings, call + 1);
	const Landing *landing = after ? &g_array_index(unwind->landings, Landing, after - 1) : NULL;

	return landing && call < landing->end ? landing->pad : 0;
}
