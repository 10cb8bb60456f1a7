/* Coverage, call stacks, crashes and the ends of requests in unmodified processes, for one family of them only. */
#include "family.h"

#include <asm/ptrace.h>
#include <asm/signal.h>
#include <asm/unistd.h>
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

/* Each part builds on those before it. */
#include "family/kernel.h"

#include "family/registers.h"
#include "family/threads.h"

#include "family/faults.h"
#include "family/requests.h"
#include "family/steps.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* Comparisons that one probe logs in a run: enough for a table of keywords, and few enough to spare the log. */
#define LOGGED_INTEGERS 32
#define LOGGED_BYTES 255

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct family_probe);
} probes SEC(".maps");

static void count(struct family_probe *probe, __u32 index, const struct pt_regs *registers)
{
	__u32 way = probe->condition != FAMILY_NO_CONDITION && is_taken(probe->condition, registers->eflags);

	if (probe->run != shared.run) {
		probe->run = shared.run;
		probe->ways[0] = probe->ways[1] = probe->logged = 0;
		shared.touched[__sync_fetch_and_add(&shared.touched_count, 1) % FAMILY_TOUCHED] = index;
	}
	probe->ways[way]++;
}

static void log_compare(struct family_probe *probe, const struct pt_regs *registers)
{
	if (probe->logged >= (probe->compare_kind == FAMILY_COMPARES_BYTES ? LOGGED_BYTES : LOGGED_INTEGERS))
		return;
	probe->logged++;

	__u32 place = __sync_fetch_and_add(&shared.compare_count, 1);
	if (place < FAMILY_COMPARES)
		read_compare(&shared.compares[place], probe, registers);
}

/* The cookie holds the probe's index, and above that its link. */
SEC("uprobe")
int on_probe(struct pt_regs *registers)
{
	__u64 cookie = bpf_get_attach_cookie(registers);
	__u32 index = cookie;
	struct family_probe *probe = bpf_map_lookup_elem(&probes, &index);

	if (!probe || probe->link != cookie >> 32)
		return 0;

	/* A probe fires in every process that maps the file; only the family may be counted. */
	struct thread *thread = current_thread();
	if (!thread)
		return 0;
	probe->hits++;
	if (probe->event_count)
		follow_steps(thread, probe, registers);
	if (!is_serving(thread))
		return 0;
	count(probe, index, registers);
	if (shared.logs_compares && probe->compare_kind)
		log_compare(probe, registers);
	return 0;
}
