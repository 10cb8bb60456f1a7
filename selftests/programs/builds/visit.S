/* visit.c in assembly. */
	.text
	.globl visit
	.type visit, @function
visit:
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	mov %rdi, %rax
	mov %rsi, %rdi
	mov %rdx, %rsi
	call *%rax
	inc %eax
	pop %rbp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size visit, . - visit
	.section .note.GNU-stack, "", @progbits
