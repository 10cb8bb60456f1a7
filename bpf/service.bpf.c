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
#define LOGGED_INTEGERS 64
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

/* Past its limit a probe keeps replacing its latest, since the last comparison is often the one that decides. */
static void log_compare(struct family_probe *probe, const struct pt_regs *registers)
{
	__u32 occurrence = probe->ways[0] + probe->ways[1] - 1;

	if (probe->hook - shared.first_logged_hook >= shared.logged_hook_count ||
	    occurrence < shared.first_logged_occurrence)
		return;
	if (probe->logged++ < (probe->compare_kind == FAMILY_COMPARES_BYTES ? LOGGED_BYTES : LOGGED_INTEGERS))
		probe->last_logged = __sync_fetch_and_add(&shared.compare_count, 1);

	__u32 place = probe->last_logged;
	if (place >= FAMILY_COMPARES)
		return;

	struct family_compare *compare = &shared.compares[place];
	read_compare(compare, probe, registers);
	compare->occurrence = occurrence < 0xffff ? occurrence : 0xffff;
	compare->order = shared.compares_seen++;
}

/* The cookie holds the probe's index, and above that its link. */
SEC("uprobe")
int on_probe(struct pt_regs *registers)
{
	__u64 cookie = bpf_get_attach_cookie(registers);
	__u32 index = cookie;
	struct family_probe *probe = bpf_map_lookup_elem(&probes, &index);

	if (probe ? probe->link != cookie >> 32 : index != FAMILY_FRAME_EDGE)
		return 0;

	/* A probe fires in every process that maps the file; only the family may be counted. */
	struct thread *thread = current_thread();
	if (!thread)
		return 0;
	if (!probe) {
		close_frames(thread, registers);
		return 0;
	}
	/* A hit that ends a run saves more than it costs. */
	if (!probe->event_count || !follow_steps(thread, probe, registers))
		probe->hits++;
	if (!is_serving(thread))
		return 0;
	count(probe, index, registers);
	if (probe->compare_kind)
		log_compare(probe, registers);
	return 0;
}
