#include "loader.h"

#include "bpf/tracker.skel.h"
#include "uprobes.h"
#include "user.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

struct Loader {
	struct tracker_bpf *skeleton;
	struct tracker_execution *execution;
	Uprobes *uprobes;
};

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	if (level == LIBBPF_WARN && g_getenv("EBFUZZ_DEBUG"))
		vfprintf(stderr, format, arguments);
	return 0;
}

void loader_quieten_libbpf(void)
{
	libbpf_set_print(print_libbpf);
}

bool loader_fail_to_load(GError **error)
{
	return fail(
		error,
		"the kernel refused ebfuzz's BPF programs (%s); they need Linux 5.17 or later with BTF and uprobes. "
		"Set EBFUZZ_DEBUG=1 to see libbpf's account",
		g_strerror(errno));
}

const char *loader_obstacle(void)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	int program = uprobes_load_empty(0);

	if (program < 0 && (errno == EPERM || errno == EACCES))
		return LOADER_NOT_ALLOWED;
	if (program < 0 || close(program) != 0)
		return "the kernel lacks BPF for tracing";
	if (access(BTF_FILE, R_OK) != 0)
		return "the kernel lacks BTF";
	return access(UPROBE_FOLDER, R_OK) == 0 ? NULL : "the kernel lacks uprobes";
}

Loader *loader_new(GError **error)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	g_autoptr(Loader) loader = g_new0(Loader, 1);

	loader_quieten_libbpf();
	loader->skeleton = tracker_bpf__open();
	if (!loader->skeleton) {
		loader_fail_to_load(error);
		return NULL;
	}
	loader->uprobes = uprobes_new(loader->skeleton->progs.on_probe);
	if (tracker_bpf__load(loader->skeleton) != 0 || tracker_bpf__attach(loader->skeleton) != 0) {
		loader_fail_to_load(error);
		return NULL;
	}

	void *execution = mmap(NULL, sizeof(*loader->execution), PROT_READ | PROT_WRITE, MAP_SHARED,
			       loader_execution_fd(loader), 0);
	if (execution == MAP_FAILED) {
		fail_errno(error, "cannot map the tracker's state");
		return NULL;
	}
	loader->execution = execution;
	return g_steal_pointer(&loader);
}

void loader_free(Loader *loader)
{
	if (loader->execution)
		munmap(loader->execution, sizeof(*loader->execution));
	g_clear_pointer(&loader->uprobes, uprobes_free);
	tracker_bpf__destroy(loader->skeleton);
	g_free(loader);
}

struct tracker_tables *loader_tables(const Loader *loader)
{
	return &loader->skeleton->bss->tables;
}

struct tracker_execution *loader_execution(const Loader *loader)
{
	return loader->execution;
}

int loader_execution_fd(const Loader *loader)
{
	return bpf_map__fd(loader->skeleton->maps.executions);
}

bool loader_attach(Loader *loader, const char *path, const TrackerProbe *probes, size_t count, GError **error)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	g_autofree uint64_t *offsets = g_new(uint64_t, count);
	g_autofree uint64_t *cookies = g_new(uint64_t, count);

	for (size_t i = 0; i < count; i++) {
		offsets[i] = probes[i].offset;
		cookies[i] = (uint64_t)probes[i].event_count << 32 | probes[i].first_event;
	}
	return count == 0 ||
	       uprobes_attach(loader->uprobes, 0, &(UprobeList){ path, offsets, cookies, count, false }, error);
}

void loader_reset(Loader *loader)
{
	uprobes_detach(loader->uprobes);
	memset(loader->skeleton->bss, 0, sizeof(*loader->skeleton->bss));
}

bool loader_enrol(Loader *loader, int pidfd, GError **error)
{
	static const struct tracker_task first_generation;
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();

	*loader->execution = (struct tracker_execution){ 0 };
	memset(loader->skeleton->bss->origins, 0, sizeof(loader->skeleton->bss->origins));
	if (bpf_map_update_elem(bpf_map__fd(loader->skeleton->maps.tasks), &pidfd, &first_generation, BPF_ANY) != 0)
		return fail_errno(error, "cannot enrol the program with the tracker");
	return true;
}
