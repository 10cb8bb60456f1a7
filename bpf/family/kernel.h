/* The few kernel fields that are read. libbpf finds their offsets at load time. */
#pragma once

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct sock_common {
	__be32 skc_daddr, skc_rcv_saddr;
	__be16 skc_dport;
	__u16 skc_num;
	unsigned short skc_family;
};

struct sock {
	struct sock_common __sk_common;
	__u16 sk_type;
};

struct unix_sock {
	void *addr;
	struct sock *peer;
};

struct socket {
	struct file *file;
	struct sock *sk;
};

struct file {
	void *private_data;
};

struct fdtable {
	unsigned max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct task_struct {
	unsigned __state;
	int pid, tgid, exit_signal;
	struct task_struct *group_leader;
	struct files_struct *files;
};

#pragma clang attribute pop

/* These two begin as their counterparts in user space do, which cannot change. */
struct signal_details {
	int number, error, code;
	__u64 address;
};

struct signal_action {
	__u64 handler; /* 0 for the default */
};

#define TASK_INTERRUPTIBLE 1
#define STANDARD_ERROR 2
#define AF_UNIX 1
#define AF_INET 2
#define SOCK_DGRAM 2
#define MSG_PEEK 2
