#include "perf.h"

#include "user.h"

#include <errno.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_event(struct perf_event_attr event, pid_t pid, int cpu)
{
	if (g_getenv("EBFUZZ_NO_PERF")) {
		errno = ENOSYS;
		return -1;
	}

	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();
	event.size = sizeof(event);
	return (int)syscall(SYS_perf_event_open, &event, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_open_task_clock(pid_t pid)
{
	/* The clock runs in the kernel all the same, and this way an ordinary user may open it. */
	struct perf_event_attr event = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.inherit = 1,
		.exclude_kernel = 1,
	};

	return open_event(event, pid, -1);
}

int perf_open_instructions(pid_t pid)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	return open_event(event, pid, -1);
}

int perf_open_page_faults(pid_t pid)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_ADDR,
	};

	return open_event(event, pid, -1);
}

bool perf_has_page_faults(void)
{
	int event = perf_open_page_faults(0);

	return event >= 0 && close(event) == 0;
}

int perf_open_uprobe(const char *path, uint64_t offset, bool at_return)
{
	g_autofree char *type = NULL;

	if (!g_file_get_contents("/sys/bus/event_source/devices/uprobe/type", &type, NULL, NULL))
		return -1;

	struct perf_event_attr event = {
		.type = g_ascii_strtoull(type, NULL, 10),
		.config = at_return,
		.uprobe_path = (uintptr_t)path,
		.probe_offset = offset,
	};
	return open_event(event, -1, 0);
}

uint64_t perf_read(int counter)
{
	uint64_t value;

	return counter >= 0 && read(counter, &value, sizeof(value)) == sizeof(value) ? value : 0;
}
