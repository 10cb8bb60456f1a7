/* Tells ebfuzz's requests from other clients', by the socket that a thread reads. */
#pragma once

enum owner {
	OWNER_UNKNOWN, /* a file, or a socket that is no client's */
	OWNER_EBFUZZ,
	OWNER_OTHER,
};

#define COMMON(socket, field) BPF_CORE_READ(socket, __sk_common.field)

static struct sock *socket_of(__u32 descriptor)
{
	struct fdtable *table = BPF_CORE_READ(bpf_get_current_task_btf(), files, fdt);
	struct file **files = BPF_CORE_READ(table, fd), *file = 0;

	if (descriptor >= BPF_CORE_READ(table, max_fds))
		return 0;
	bpf_probe_read_kernel(&file, sizeof(file), files + descriptor);

	struct socket *socket = BPF_CORE_READ(file, private_data);
	return file && BPF_CORE_READ(socket, file) == file ? BPF_CORE_READ(socket, sk) : 0;
}

/* An unconnected socket names a datagram's sender only to the caller. One that does not ask is taken to be ours. */
static enum owner sender_of(const struct pt_regs *call, struct sock *ours)
{
	const char *name = call->orig_rax == __NR_recvfrom ? (const char *)call->r8 : 0;
	__be16 port = 0;

	if (call->orig_rax == __NR_recvmsg || call->orig_rax == __NR_recvmmsg)
		bpf_probe_read_user(&name, sizeof(name), (const void *)call->rsi);
	if (name)
		bpf_probe_read_user(&port, sizeof(port), name + sizeof(short));
	return !name || port == bpf_htons(COMMON(ours, skc_num)) ? OWNER_EBFUZZ : OWNER_OTHER;
}

static enum owner owner_of(struct sock *theirs, const struct pt_regs *call)
{
	struct sock *ours = (struct sock *)shared.request.socket;

	if (!theirs || !ours || BPF_CORE_READ(theirs, sk_type) != BPF_CORE_READ(ours, sk_type))
		return OWNER_UNKNOWN;
	if (COMMON(theirs, skc_family) == AF_UNIX) {
		struct unix_sock *local = (struct unix_sock *)theirs;

		if (BPF_CORE_READ(local, peer) == ours)
			return OWNER_EBFUZZ;
		/* An accepted socket has its listener's name, and one of a pair has none. */
		return BPF_CORE_READ(local, addr) ? OWNER_OTHER : OWNER_UNKNOWN;
	}
	if (COMMON(ours, skc_family) == AF_UNIX)
		return OWNER_UNKNOWN;

	__be16 peer = COMMON(theirs, skc_dport);
	if (peer && peer == bpf_htons(COMMON(ours, skc_num)) &&
	    (COMMON(theirs, skc_daddr) == COMMON(ours, skc_rcv_saddr) || COMMON(ours, skc_family) != AF_INET))
		return OWNER_EBFUZZ;
	if (bpf_htons(COMMON(theirs, skc_num)) != COMMON(ours, skc_dport))
		return OWNER_UNKNOWN;
	return peer ? OWNER_OTHER : sender_of(call, ours);
}

static bool is_accept(long number)
{
	return number == __NR_accept || number == __NR_accept4;
}

static bool is_read(long number)
{
	return number == __NR_read || number == __NR_readv || number == __NR_recvfrom || number == __NR_recvmsg ||
	       number == __NR_recvmmsg;
}

static bool is_poll(long number)
{
	return number == __NR_epoll_wait || number == __NR_epoll_pwait || number == __NR_epoll_pwait2 ||
	       number == __NR_poll || number == __NR_ppoll || number == __NR_select || number == __NR_pselect6;
}

static void note_read(struct thread *thread, struct sock *socket, const struct pt_regs *call, long result)
{
	bool is_datagram = BPF_CORE_READ(socket, sk_type) == SOCK_DGRAM;
	__u64 flags = call->orig_rax == __NR_recvfrom ? call->r10 : call->orig_rax == __NR_recvmsg ? call->rdx : 0;

	/* A datagram is a connection and its request in one. */
	thread->has_accepted = is_datagram;
	if (!(flags & MSG_PEEK))
		__sync_fetch_and_add(&shared.request.consumed, is_datagram ? 1 : result);
	shared.request.saw_end |= !is_datagram && result == 0;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_call_end, struct pt_regs *call, long result)
{
	long number = call->orig_rax;

	if (result < 0 || !(is_accept(number) || is_read(number) || number == __NR_futex))
		return 0;

	/* After a futex this only makes a pool's thread known. */
	struct thread *thread = current_thread();
	if (!thread || !shared.run || number == __NR_futex)
		return 0;

	struct sock *socket = socket_of(is_accept(number) ? result : call->rdi);
	enum owner owner = owner_of(socket, call);
	if (owner == OWNER_OTHER)
		stop_serving(thread);
	if (owner != OWNER_EBFUZZ)
		return 0;
	/* Busy before the bytes count as read, or ebfuzz could see a request that is done. */
	start_serving(thread);
	thread->is_handed = false;
	thread->has_accepted = true;
	if (is_read(number))
		note_read(thread, socket, call, result);
	return 0;
}

/* A sanitizer's report is all that tells of the faults that it finds. */
static void copy_output(const struct pt_regs *call)
{
	__u64 length = call->rdx < FAMILY_WRITE_BYTES ? call->rdx : FAMILY_WRITE_BYTES;
	__u32 start = shared.request.output_length;

	if (start < FAMILY_OUTPUT_BYTES &&
	    bpf_probe_read_user(shared.output + start, length, (const void *)call->rsi) == 0)
		shared.request.output_length = start + length;
}

SEC("tp_btf/sys_enter")
int BPF_PROG(on_call, struct pt_regs *call, long number)
{
	struct task_struct *task = bpf_get_current_task_btf();
	bool is_output = number == __NR_write && call->rdi == STANDARD_ERROR;

	if (number == __NR_connect && shared.run && !shared.request.socket && role_of(task) == FAMILY_CLIENT)
		shared.request.socket = (__u64)socket_of(call->rdi);
	if (!is_output && !is_accept(number) && !is_poll(number) && number != __NR_rt_sigreturn)
		return 0;

	struct thread *thread = known_thread(task);
	if (!thread)
		return 0;
	if (number == __NR_rt_sigreturn)
		forget_handled_fault(task);
	else if (is_output && is_serving(thread))
		copy_output(call);
	/* What an event loop does next is for whoever asks next. */
	else if (is_accept(number) || (is_poll(number) && !thread->is_worker))
		stop_serving(thread);
	return 0;
}
