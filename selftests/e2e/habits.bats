#!/usr/bin/env bats
# A crash is reproduced whatever the program's habits, and however ebfuzz was started.
load common
load campaign

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build run/habits.c -fsanitize=address
	report_from BOOM4 reads witness
}

with_habit() {
	need_root
	cp "$BATS_FILE_TMPDIR"/{program,report.txt} .
	configure "./program $1 @@"
}

# reproduces HABIT...
reproduces() {
	for habit; do
		echo "the program $habit"
		with_habit "$habit"
		ebfuzz run config.ini --set "campaign.output=$habit"
	done
}

@test "a program that maps its input, seeks in it or resolves its path" {
	reproduces maps reads_the_end reopens_stdin resolves_the_path
}

@test "a program that overwrites or removes its input" {
	reproduces overwrites_it removes_it
}

@test "a program that starts a thread or a child" {
	reproduces starts_a_thread_first works_in_a_child runs_a_command
}

@test "a program that first blocks signals or closes descriptors" {
	reproduces blocks_signals_first closes_descriptors_first
}

@test "a folder whose name would need quoting in a shell or in a mount's options" {
	mkdir "a b,c:d'é"
	cd "a b,c:d'é"
	with_habit reads
	ebfuzz run config.ini
	run ! env -C / bash -c "$(grep -m1 -o 'cd .*' "$(reproducer).txt")"
	[[ $output == *heap-buffer-overflow* ]]
}

@test "sanitizer options that would hide the crash" {
	with_habit reads
	ASAN_OPTIONS=exitcode=0:halt_on_error=0:log_path=elsewhere ebfuzz run config.ini
}

@test "a program that refuses to replace the file that its last run wrote" {
	reproduces refuses_to_replace_its_output
}

@test "a program that silences its standard error" {
	reproduces silences_stderr
}

@test "started with SIGCHLD ignored" {
	with_habit reads
	timeout -k 1 70 env --ignore-signal=CHLD ebfuzz run config.ini
}

@test "started with few descriptors allowed" {
	with_habit reads
	prlimit --nofile=256: ebfuzz run config.ini
}

@test "started with standard input closed" {
	with_habit reads
	ebfuzz run config.ini <&-
}
