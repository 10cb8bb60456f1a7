#include "core.h"

#include "builder.h"
#include "static/targets/symbols/debug_file.h"
#include "syntax.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>
#include <sys/procfs.h>
#include <unistd.h>

/* Frames unwound: enough to tell an exhausted stack from a deep one. */
#define UNWIND_LIMIT (2 * EXHAUSTION_DEPTH)

typedef struct {
	int fd;
	Elf *elf;
	Dwfl *session;
} Core;

typedef struct {
	Dwfl *session;
	Builder *builder;
	const char *build_id; /* the program's */
	bool found_program;
	int depth;
} Unwinding;

static void core_close(Core *core)
{
	dwfl_end(core->session);
	elf_end(core->elf);
	if (core->fd >= 0)
		close(core->fd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Core, core_close)

static bool core_open(Core *core, const char *path)
{
	GElf_Ehdr header;

	elf_version(EV_CURRENT);
	core->fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	core->elf = core->fd >= 0 ? elf_begin(core->fd, ELF_C_READ_MMAP, NULL) : NULL;
	return core->elf && gelf_getehdr(core->elf, &header) && header.e_type == ET_CORE;
}

bool is_core_file(const char *path)
{
	g_auto(Core) core = { 0 };

	return core_open(&core, path);
}

/* The first thread's status, which is that of the thread that took the signal. */
static bool find_status(Elf *elf, struct elf_prstatus *status)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_NOTE)
			continue;

		Elf_Data *notes = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_NHDR);
		GElf_Nhdr header;
		size_t name, body;
		for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &header, &name, &body));) {
			if (header.n_type == NT_PRSTATUS && header.n_descsz == sizeof(*status)) {
				memcpy(status, (char *)notes->d_buf + body, sizeof(*status));
				return true;
			}
		}
	}
	return false;
}

static const char *module_build_id(Dwfl_Module *module)
{
	const unsigned char *id = NULL;
	GElf_Addr address;
	int length = dwfl_module_build_id(module, &id, &address);

	return build_id_text(id, length);
}

static int find_program(Dwfl_Module *module, void **data G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
			Dwarf_Addr start G_GNUC_UNUSED, void *argument)
{
	Unwinding *unwinding = argument;

	unwinding->found_program |= module_build_id(module) == unwinding->build_id;
	return DWARF_CB_OK;
}

static int add_frame(Dwfl_Frame *state, void *argument)
{
	Unwinding *unwinding = argument;
	Dwarf_Addr address, bias = 0;
	bool is_executing;
	Frame frame = { 0 };

	if (!dwfl_frame_pc(state, &address, &is_executing))
		return DWARF_CB_ABORT;
	address -= !is_executing; /* from the return address to the call */

	Dwfl_Module *module = dwfl_addrmodule(unwinding->session, address);
	if (module && dwfl_module_getelf(module, &bias)) {
		const char *file = NULL, *name = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, &file, NULL);

		frame.module = file ? file : name;
		frame.module = intern_range(frame.module, frame.module + strlen(frame.module));
		frame.build_id = module_build_id(module);
		frame.offset = address - bias;
	}
	builder_frame(unwinding->builder, "core", unwinding->depth++, &frame);
	return unwinding->depth < UNWIND_LIMIT ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static Report *unwind(Unwinding *unwinding, const struct elf_prstatus *status)
{
	g_autoptr(GPtrArray) reports = g_ptr_array_new();
	const char *signal = sigabbrev_np(status->pr_cursig);
	g_autofree char *headline = signal ? g_strconcat("core dumped on SIG", signal, NULL) : NULL;

	unwinding->builder = builder_new(reports);
	builder_begin(unwinding->builder, "core", signal_fault_kind(signal ? signal : ""), headline);
	/* The end of a sound stack is often reported as an error, so the frames are all that counts. */
	dwfl_getthread_frames(unwinding->session, status->pr_pid, add_frame, unwinding);
	builder_free(unwinding->builder);
	return reports->len ? reports->pdata[0] : NULL;
}

static bool load(Core *core, const char *path, const char *program, struct elf_prstatus *status)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_build_id_find_elf,
						  .find_debuginfo = dwfl_standard_find_debuginfo };

	core->session = dwfl_begin(&callbacks);
	return core_open(core, path) && find_status(core->elf, status) &&
	       dwfl_core_file_report(core->session, core->elf, program) > 0 &&
	       dwfl_report_end(core->session, NULL, NULL) == 0 && dwfl_core_file_attach(core->session, core->elf) >= 0;
}

Report *core_read(const char *path, const char *program, GError **error)
{
	if (!program) {
		fail(error, "%s is a core file; name the binary that dumped it with --program", path);
		return NULL;
	}

	DebugFile *binary = debug_file_open(program, error);
	if (!binary)
		return NULL;

	Unwinding unwinding = { .build_id = debug_file_build_id(binary) };
	g_auto(Core) core = { .fd = -1 };
	struct elf_prstatus status;
	Report *report = NULL;

	debug_file_free(binary);
	if (load(&core, path, program, &status)) {
		unwinding.session = core.session;
		dwfl_getmodules(core.session, find_program, &unwinding, 0);
		if (!unwinding.found_program) {
			fail(error,
			     "the core file %s is not from this build of %s: the build ids differ; save the output of "
			     "'gdb -batch -ex bt BINARY %s', with the binary that dumped it, and use that as the "
			     "report",
			     path, program, path);
			return NULL;
		}
		report = unwind(&unwinding, &status);
	}
	if (!report)
		fail(error,
		     "cannot unwind the core file %s; it may be cut short (see ulimit -c) or from another processor",
		     path);
	return report;
}
