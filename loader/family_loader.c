#include "family_loader.h"

#include "bpf/service.skel.h"
#include "loader.h"
#include "user.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <unistd.h>

/* Microseconds. Most requests take less, and going to sleep and being woken from another core can take half as long. */
#define SPIN_TIME 200

/* The most waits in a row that go without a spin, when the service is slow or has no core of its own. */
#define LONGEST_SPIN_PAUSE 255

struct Family {
	struct service_bpf *skeleton;
	Uprobes *uprobes;
	struct ring_buffer *bell;
	struct family_run *run;
	struct family_probe *probes;
	size_t probes_size;
	uint32_t runs;
	uint32_t changes_seen;
	unsigned spin_pause, waits_until_spin;
};

typedef struct {
	pid_t pid, parent;
	uint64_t started; /* in clock ticks */
} Process;

static gint compare_ages(gconstpointer a, gconstpointer b)
{
	const Process *x = a, *y = b;

	return x->started != y->started ? (x->started < y->started ? -1 : 1) : x->pid - y->pid;
}

/* Oldest first. */
static GArray *list_processes(void)
{
	/* As proc(5) numbers them, less the pid and the name. */
	const unsigned parent = 2, start_time = 20;
	GArray *processes = g_array_new(FALSE, FALSE, sizeof(Process));
	g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *path = g_build_filename("/proc", name, "stat", NULL), *text = NULL;

		if (!g_ascii_isdigit(*name) || !g_file_get_contents(path, &text, NULL, NULL) || !strrchr(text, ')'))
			continue;

		g_auto(GStrv) fields = g_strsplit(strrchr(text, ')'), " ", -1);
		if (g_strv_length(fields) <= start_time)
			continue;

		Process process = { (pid_t)g_ascii_strtoll(name, NULL, 10),
				    (pid_t)g_ascii_strtoll(fields[parent], NULL, 10),
				    g_ascii_strtoull(fields[start_time], NULL, 10) };
		g_array_append_val(processes, process);
	}
	g_array_sort(processes, compare_ages);
	return processes;
}

static bool set_role(const Family *family, pid_t pid, uint32_t role)
{
	int process = pidfd_open(pid, 0);
	bool is_set = process >= 0 &&
		      bpf_map_update_elem(bpf_map__fd(family->skeleton->maps.roles), &process, &role, BPF_ANY) == 0;

	if (process >= 0)
		close(process);
	return is_set;
}

static uint32_t role_of(const Family *family, pid_t pid)
{
	int process = pidfd_open(pid, 0);
	uint32_t role = 0;

	if (process < 0)
		return 0;
	bpf_map_lookup_elem(bpf_map__fd(family->skeleton->maps.roles), &process, &role);
	close(process);
	return role;
}

static int ignore_ring(G_GNUC_UNUSED void *context, G_GNUC_UNUSED void *data, G_GNUC_UNUSED size_t size)
{
	return 0;
}

static void *map_array(const struct bpf_map *map, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static bool load(Family *family, uint32_t probe_capacity, bool follows_requests)
{
	struct service_bpf *skeleton = family->skeleton;
	struct bpf_program *const for_requests[] = { skeleton->progs.on_call, skeleton->progs.on_call_end,
						     skeleton->progs.on_switch, skeleton->progs.on_waking };

	family->uprobes = uprobes_new(skeleton->progs.on_probe);
	for (size_t i = 0; i < G_N_ELEMENTS(for_requests); i++)
		bpf_program__set_autoload(for_requests[i], follows_requests);
	bpf_map__set_max_entries(skeleton->maps.probes, probe_capacity);
	if (service_bpf__load(skeleton) != 0 || service_bpf__attach(skeleton) != 0)
		return false;
	family_shared(family)->serves_all = !follows_requests;
	family->probes_size = probe_capacity * sizeof(struct family_probe);
	family->probes = map_array(skeleton->maps.probes, family->probes_size);
	family->run = map_array(skeleton->maps.runs, sizeof(*family->run));
	family->bell = ring_buffer__new(bpf_map__fd(skeleton->maps.bell), ignore_ring, NULL, NULL);
	return family->probes && family->run && family->bell && set_role(family, getpid(), FAMILY_CLIENT);
}

Family *family_new(uint32_t probe_capacity, bool follows_requests, GError **error)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	g_autoptr(Family) family = g_new0(Family, 1);

	loader_quieten_libbpf();
	family->skeleton = service_bpf__open();
	if (family->skeleton && load(family, probe_capacity, follows_requests))
		return g_steal_pointer(&family);
	loader_fail_to_load(error);
	return NULL;
}

void family_free(Family *family)
{
	if (family->uprobes) {
		uprobes_detach(family->uprobes);
		uprobes_wait(family->uprobes);
		uprobes_free(family->uprobes);
	}
	if (family->probes)
		munmap(family->probes, family->probes_size);
	if (family->run)
		munmap(family->run, sizeof(*family->run));
	ring_buffer__free(family->bell);
	service_bpf__destroy(family->skeleton);
	g_free(family);
}

struct family_shared *family_shared(const Family *family)
{
	return &family->skeleton->bss->shared;
}

struct family_probe *family_probes(const Family *family)
{
	return family->probes;
}

struct family_run *family_run(const Family *family)
{
	return family->run;
}

int family_run_fd(const Family *family)
{
	return bpf_map__fd(family->skeleton->maps.runs);
}

Uprobes *family_uprobes(const Family *family)
{
	return family->uprobes;
}

bool family_enrol(Family *family, pid_t pid, GError **error)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();

	if (pid == getpid() || !set_role(family, pid, FAMILY_MEMBER))
		return fail(error, "cannot attach to process %d; check that it is running, and is not a thread", pid);

	/* The kernel follows forks from here on. ebfuzz itself may be a descendant, and keeps its role. */
	g_autoptr(GArray) processes = list_processes();
	for (unsigned i = 0; i < processes->len; i++) {
		Process process = g_array_index(processes, Process, i);

		if (process.pid != getpid() && role_of(family, process.parent) == FAMILY_MEMBER)
			set_role(family, process.pid, FAMILY_MEMBER);
	}
	return true;
}

GArray *family_members(const Family *family)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	g_autoptr(GArray) processes = list_processes();
	GArray *members = g_array_new(FALSE, FALSE, sizeof(pid_t));

	for (unsigned i = 0; i < processes->len; i++)
		if (role_of(family, g_array_index(processes, Process, i).pid) == FAMILY_MEMBER)
			g_array_append_val(members, g_array_index(processes, Process, i).pid);
	return members;
}

void family_end_workers(const Family *family)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	g_autoptr(GArray) members = family_members(family);

	for (unsigned i = 0; i < members->len; i++) {
		int process = pidfd_open(g_array_index(members, pid_t, i), 0);
		uint32_t unused;

		if (process < 0)
			continue;
		if (bpf_map_lookup_elem(bpf_map__fd(family->skeleton->maps.workers), &process, &unused) == 0)
			pidfd_send_signal(process, SIGKILL, NULL, 0);
		close(process);
	}
}

int family_bell(const Family *family)
{
	return bpf_map__fd(family->skeleton->maps.bell);
}

static bool has_changed(const Family *family)
{
	return __atomic_load_n(&family_shared(family)->changes, __ATOMIC_SEQ_CST) != family->changes_seen;
}

static bool spin(Family *family, struct pollfd *sources, size_t count)
{
	gint64 end = g_get_monotonic_time() + SPIN_TIME;
	bool has_paid;

	while (!(has_paid = has_changed(family) || poll(sources, count, 0) != 0) && g_get_monotonic_time() < end)
		continue;
	family->waits_until_spin = has_paid ? 0 : family->spin_pause;
	family->spin_pause = has_paid ? family->spin_pause / 4 : MIN(2 * family->spin_pause + 1, LONGEST_SPIN_PAUSE);
	return has_paid;
}

static bool sleep_on(Family *family, struct pollfd *sources, size_t count, double seconds)
{
	/* The kernel counts and then reads this flag, so one side sees what the other did. */
	__atomic_store_n(&family_shared(family)->is_asleep, true, __ATOMIC_SEQ_CST);

	bool woke = has_changed(family) || poll(sources, count, (int)(MAX(seconds, 0) * 1000) + 1) != 0;
	family_shared(family)->is_asleep = false;
	return woke;
}

bool family_await(Family *family, struct pollfd *sources, size_t count, double seconds)
{
	bool has_happened = has_changed(family);

	if (!has_happened && family->waits_until_spin)
		family->waits_until_spin--;
	else if (!has_happened)
		has_happened = spin(family, sources, count);
	has_happened = has_happened || sleep_on(family, sources, count, seconds);
	family_silence(family);
	return has_happened;
}

void family_silence(Family *family)
{
	ring_buffer__consume(family->bell);
	family->changes_seen = __atomic_load_n(&family_shared(family)->changes, __ATOMIC_SEQ_CST);
}

void family_begin_run(Family *family, bool ends_lost_workers)
{
	struct family_shared *shared = family_shared(family);
	uint32_t run = ++family->runs ?: ++family->runs;

	if (!shared->is_command)
		family->run->execution =
			(struct tracker_execution){ .run = run, .signal = ends_lost_workers ? SIGKILL : 0 };
	shared->request = (struct family_request){ 0 };
	shared->busy[run % FAMILY_RECENT_RUNS] = 0;
	shared->touched_count = shared->compare_count = shared->compares_seen = 0;
	__atomic_store_n(&shared->run, run, __ATOMIC_SEQ_CST);
}

void family_end_run(Family *family)
{
	__atomic_store_n(&family_shared(family)->run, 0, __ATOMIC_SEQ_CST);
}
