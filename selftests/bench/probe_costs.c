/* Prints what one call costs under each way of tracking it. The program probes itself, with an empty BPF program. */
#include "loader/perf.h"
#include "loader/uprobes.h"

#include <bpf/bpf.h>
#include <stdio.h>
#include <unistd.h>

#define CALLS 100000
#define ROUNDS 5

void caller(void);
extern const char call_site[], after_call[], callee[], __ehdr_start[];

/* As a compiler writes them: a push starts the callee, and a move follows the call. */
__asm__(".text\n"
	"caller:\n"
	"call_site: call callee\n"
	"after_call: mov %eax, %edx; ret\n"
	"callee: push %rbx; pop %rbx; ret\n");

typedef struct {
	const char *place;
	bool at_return;
} Probe;

static const struct {
	const char *name;
	Probe probes[3];
} methods[] = {
	{ "A uprobe on the call, which checks return addresses", { { call_site, false } } },
	{ "That, and a uprobe and a uretprobe on the function",
	  { { call_site, false }, { callee, false }, { callee, true } } },
	{ "That, and a uprobe after the call", { { call_site, false }, { after_call, false } } },
};

/* The linker puts code at the offset in the file that it has in memory. */
static int attach(int program, Probe probe)
{
	int event = perf_open_uprobe("/proc/self/exe", probe.place - __ehdr_start, probe.at_return);
	int link = event < 0 ? -1 : bpf_link_create(program, event, BPF_PERF_EVENT, NULL);

	if (link < 0)
		g_error("cannot attach a uprobe; run this as root");
	close(event);
	return link;
}

static double microseconds_a_call(void)
{
	gint64 best = G_MAXINT64;

	for (unsigned round = 0; round < ROUNDS; round++) {
		gint64 start = g_get_monotonic_time();

		for (unsigned i = 0; i < CALLS; i++)
			caller();
		best = MIN(best, g_get_monotonic_time() - start);
	}
	return (double)best / CALLS;
}

int main(void)
{
	int program = uprobes_load_empty(0);

	puts("| Tracked by | Microseconds a call |\n|---|---|");
	for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
		int links[G_N_ELEMENTS(methods[i].probes)];
		size_t count = 0;

		for (; count < G_N_ELEMENTS(links) && methods[i].probes[count].place; count++)
			links[count] = attach(program, methods[i].probes[count]);
		printf("| %s | %.2f |\n", methods[i].name, microseconds_a_call());
		while (count)
			close(links[--count]);
	}
	return 0;
}
