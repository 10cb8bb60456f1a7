#include "uprobes.h"

#include "perf.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* BPF_TRACE_UPROBE_MULTI, which libbpf 1.1 and its kernel headers lack. */
#define ATTACH_UPROBE_MULTI 48
#define MULTI_AT_RETURN 1

/* Detaching waits for the kernel's grace periods, which links share if they are closed together. */
#define DETACHING_THREADS 256

/* The part of union bpf_attr that BPF_LINK_CREATE reads for that type. */
typedef struct {
	uint32_t program, target, attach_type, flags;
	uint64_t path, offsets, reference_counters, cookies;
	uint32_t count, probe_flags, pid, padding;
} MultiLinkRequest;

typedef struct {
	int descriptor;
	unsigned group;
} Link;

struct Uprobes {
	struct bpf_program *program;
	bool multi;
	GArray *links;
	GThreadPool *closers; /* made when it is first needed: threads keep the rights that they were started with */
};

static int create_multi_link(int program, const UprobeList *list)
{
	MultiLinkRequest request = {
		.program = program,
		.attach_type = ATTACH_UPROBE_MULTI,
		.path = (uintptr_t)list->path,
		.offsets = (uintptr_t)list->offsets,
		.cookies = (uintptr_t)list->cookies,
		.count = list->count,
		.probe_flags = list->at_return ? MULTI_AT_RETURN : 0,
	};

	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
}

int uprobes_load_empty(int attach_type)
{
	const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						{ .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = (enum bpf_attach_type)attach_type);

	return bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", return_zero, G_N_ELEMENTS(return_zero), &options);
}

/* A kernel that knows the link type gets as far as objecting that / is not a file. */
static bool kernel_has_multi(void)
{
	int program = uprobes_load_empty(ATTACH_UPROBE_MULTI);
	const uint64_t zero = 0;

	if (program < 0)
		return false;

	bool known = create_multi_link(program, &(UprobeList){ "/", &zero, &zero, 1, false }) < 0 && errno == EBADF;
	close(program);
	return known;
}

static void close_link(gpointer link, G_GNUC_UNUSED gpointer unused)
{
	close(GPOINTER_TO_INT(link));
}

Uprobes *uprobes_new(struct bpf_program *program)
{
	Uprobes *uprobes = g_new0(Uprobes, 1);

	uprobes->program = program;
	uprobes->multi = !g_getenv("EBFUZZ_NO_UPROBE_MULTI") && kernel_has_multi();
	uprobes->links = g_array_new(FALSE, FALSE, sizeof(Link));
	if (uprobes->multi)
		bpf_program__set_expected_attach_type(program, (enum bpf_attach_type)ATTACH_UPROBE_MULTI);
	return uprobes;
}

void uprobes_free(Uprobes *uprobes)
{
	uprobes_detach(uprobes);
	if (uprobes->closers)
		g_thread_pool_free(uprobes->closers, FALSE, FALSE);
	g_array_unref(uprobes->links);
	g_free(uprobes);
}

/* The link keeps its perf event alive, so one descriptor stands for the probe. */
static int create_perf_link(int program, const UprobeList *list, size_t index)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = list->cookies[index]);
	int event = perf_open_uprobe(list->path, list->offsets[index], list->at_return);

	if (event < 0)
		return -1;

	int link = bpf_link_create(program, event, BPF_PERF_EVENT, &options);
	close(event);
	return link;
}

static bool keep_link(Uprobes *uprobes, unsigned group, int link, GError **error)
{
	if (link < 0)
		return fail_errno(error, "cannot attach uprobes; the kernel needs CONFIG_UPROBE_EVENTS");
	g_array_append_vals(uprobes->links, &(Link){ link, group }, 1);
	return true;
}

bool uprobes_attach(Uprobes *uprobes, unsigned group, const UprobeList *list, GError **error)
{
	int program = bpf_program__fd(uprobes->program);

	if (uprobes->multi)
		return keep_link(uprobes, group, create_multi_link(program, list), error);
	for (size_t i = 0; i < list->count; i++)
		if (!keep_link(uprobes, group, create_perf_link(program, list, i), error))
			return false;
	return true;
}

static void remove_link(Uprobes *uprobes, unsigned index)
{
	if (!uprobes->closers)
		uprobes->closers = g_thread_pool_new(close_link, NULL, DETACHING_THREADS, FALSE, NULL);
	g_thread_pool_push(uprobes->closers, GINT_TO_POINTER(g_array_index(uprobes->links, Link, index).descriptor),
			   NULL);
	g_array_remove_index_fast(uprobes->links, index);
}

void uprobes_detach(Uprobes *uprobes)
{
	while (uprobes->links->len)
		remove_link(uprobes, 0);
}

void uprobes_detach_group(Uprobes *uprobes, unsigned group)
{
	for (unsigned i = uprobes->links->len; i-- > 0;)
		if (g_array_index(uprobes->links, Link, i).group == group)
			remove_link(uprobes, i);
}

void uprobes_wait(Uprobes *uprobes)
{
	if (uprobes->closers)
		g_thread_pool_free(g_steal_pointer(&uprobes->closers), FALSE, TRUE);
}
