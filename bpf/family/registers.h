/* What the registers at a probe say: a branch's way, and a comparison's operands. */
#pragma once

#define RSP 4
#define AT(name) __builtin_offsetof(struct pt_regs, name)

/* In the order of their encoding. 0 for any other number. */
static __u64 register_value(const struct pt_regs *registers, __u32 number)
{
	static const __u8 places[32] = { AT(rax), AT(rcx), AT(rdx), AT(rbx), AT(rsp), AT(rbp), AT(rsi), AT(rdi), AT(r8),
					 AT(r9),  AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15), AT(rip) };
	__u64 value = 0;

	if (number < FAMILY_REGISTERS)
		bpf_probe_read_kernel(&value, sizeof(value), (const char *)registers + places[number % 32]);
	return value;
}

/* Conditions come in pairs, the odd one being the negation. */
static __u32 is_taken(__u32 condition, __u64 flags)
{
	__u32 carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1, sign = flags >> 7 & 1;
	__u32 overflow = flags >> 11 & 1, less = sign ^ overflow;
	__u32 holding = overflow | carry << 1 | zero << 2 | (carry | zero) << 3 | sign << 4 | parity << 5 | less << 6 |
			(less | zero) << 7;

	return (holding >> condition / 2 ^ condition) & 1;
}

static __u64 operand_value(const struct pt_regs *registers, const struct family_operand *operand, __u32 width)
{
	__u64 sum = operand->value + register_value(registers, operand->base) +
		    register_value(registers, operand->index) * operand->scale;
	__u64 value = 0;

	if (!operand->in_memory)
		return sum;
	bpf_probe_read_user(&value, width < sizeof(value) ? width : sizeof(value), (const void *)sum);
	return value;
}

/* A length of 0 means a string. */
static __u8 read_bytes(__u8 *bytes, __u64 address, __u64 length)
{
	if (length) {
		length = length < FAMILY_OPERAND_BYTES ? length : FAMILY_OPERAND_BYTES;
		/* This changes no value. Linux 6.1's verifier forgets the bound above if the length is spilled. */
		barrier_var(length);
		length = (length - 1) % FAMILY_OPERAND_BYTES + 1;
		return bpf_probe_read_user(bytes, length, (const void *)address) == 0 ? length : 0;
	}

	long size = bpf_probe_read_user_str(bytes, FAMILY_OPERAND_BYTES, (const void *)address);
	return size > 0 ? size - 1 : 0;
}

static void read_compare(struct family_compare *compare, const struct family_probe *probe,
			 const struct pt_regs *registers)
{
	bool is_bytes = probe->compare_kind == FAMILY_COMPARES_BYTES;
	/* A length for bytes, and a mask for integers. */
	__u64 third = operand_value(registers, &probe->operands[2], is_bytes ? sizeof(third) : probe->width);

	*compare = (struct family_compare){ .hook = probe->hook, .lengths = { sizeof(__u64), sizeof(__u64) } };
	for (int side = 0; side < 2; side++) {
		__u64 value = operand_value(registers, &probe->operands[side], is_bytes ? sizeof(value) : probe->width);

		if (!is_bytes && side == 0)
			value &= third;
		if (is_bytes)
			compare->lengths[side] = read_bytes(compare->operands[side], value, third);
		else
			__builtin_memcpy(compare->operands[side], &value, sizeof(value));
	}
}
