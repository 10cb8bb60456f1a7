/* Copies the registers and the stack of a thread that gets a fatal signal, for ebfuzz to unwind. */
#pragma once

#define FATAL_SIGNALS (1 << SIGSEGV | 1 << SIGBUS | 1 << SIGFPE | 1 << SIGILL | 1 << SIGABRT | 1 << SIGTRAP)

static long copy_stack_page(__u32 index, void *unused)
{
	__u64 bottom = shared.fault.registers[RSP] & -(__u64)FAMILY_PAGE;

	/* A page that cannot be read is left as zeros. After an overflow the first is such a one. */
	bpf_probe_read_user(shared.fault.stack[index % FAMILY_STACK_PAGES], FAMILY_PAGE,
			    (const void *)(bottom + (__u64)index * FAMILY_PAGE));
	return 0;
}

static void capture(struct task_struct *task, const struct thread *thread, int signal, const void *info)
{
	const struct pt_regs *registers = (const struct pt_regs *)bpf_task_pt_regs(task);
	struct family_fault *fault = &shared.fault;
	struct signal_details details;

	bpf_probe_read_kernel(&details, sizeof(details), info);
	fault->signal = signal;
	fault->thread = task->pid;
	fault->run = is_serving(thread) ? shared.run : 0;
	fault->in_worker = thread->is_worker;
	fault->address = details.code > 0 ? details.address : 0;
	for (__u32 i = 0; i < FAMILY_REGISTERS; i++)
		fault->registers[i] = register_value(registers, i);
	bpf_loop(FAMILY_STACK_PAGES, copy_stack_page, 0, 0);
	fault->stage = FAMILY_FAULT_CAUGHT;
}

static bool is_handling_fault(const struct task_struct *task)
{
	return shared.fault.stage == FAMILY_FAULT_CAUGHT && shared.fault.thread == (__u32)task->pid;
}

static void forget_handled_fault(const struct task_struct *task)
{
	if (is_handling_fault(task))
		shared.fault.stage = FAMILY_NO_FAULT;
}

static void confirm_fault(const struct task_struct *task)
{
	if (!is_handling_fault(task))
		return;
	shared.fault.stage = FAMILY_FAULT_FATAL;
	announce(true);
}

/* A handler that logs the crash and raises the signal again must not replace the first stack. */
SEC("tp_btf/signal_deliver")
int BPF_PROG(on_signal, int signal, void *info, void *action)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = signal < 32 && FATAL_SIGNALS >> signal & 1 ? current_thread() : 0;
	struct signal_action taken;

	if (!thread)
		return 0;
	if (__sync_val_compare_and_swap(&shared.fault.stage, FAMILY_NO_FAULT, FAMILY_FAULT_CLAIMED) == FAMILY_NO_FAULT)
		capture(task, thread, signal, info);
	else if (!is_handling_fault(task))
		shared.missed_faults++;
	bpf_probe_read_kernel(&taken, sizeof(taken), action);
	if (!taken.handler)
		confirm_fault(task);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit_task, struct task_struct *task)
{
	struct thread *thread = known_thread(task);

	if (!thread)
		return 0;
	confirm_fault(task);
	shared.request.ended |= is_serving(thread);
	stop_serving(thread);
	return 0;
}
