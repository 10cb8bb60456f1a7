#!/usr/bin/env bats
# Rewinding and forking give the same coverage and outcome, whatever the runs before have done.
load common
load campaign

build_variants() {
	build run/effects.c -lm "$@" && mv program plain
	build run/effects.c -lm "$@" -fsanitize=address && mv program asan
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_variants
}

# agree TERMINATION OUTCOMES INPUT...: with and without ASan. Leaves what rewinding did in plain.json and asan.json.
agree() {
	need_root
	[ -e asan ] || cp "$BATS_FILE_TMPDIR"/{plain,asan} .
	cp asan program
	report_from crash
	configure ./program
	for variant in plain asan; do
		cp $variant program
		for executor in fork rewind; do
			replay --set campaign.executor=$executor --set "techniques.early_termination=$1" -- "${@:3}"
			expect replay.json '[.runs[].outcome] | unique[]' "$2"
			jq -c '.runs[] | del(.rewound)' replay.json >$executor.txt
		done
		diff fork.txt rewind.txt
		mv replay.json $variant.json
	done
}

# undone EFFECT...: each three times over, with no fork.
undone() {
	agree off finished "$@" "$@" "$@"
	expect plain.json 'all(.runs[]; .rewound)' true
	expect asan.json 'all(.runs[]; .rewound)' true
}

# contained EFFECT...: these may cost the worker, but the run after them is rewound again.
contained() {
	agree off finished globals "$@" "$@" globals globals
	expect plain.json '.runs[-1].rewound' true
	expect asan.json '.runs[-1].rewound' true
}

@test "globals, thread-local storage, the environment, the rounding mode and pages that read fills" {
	undone globals rounding written_by_kernel
}

@test "the umask, the current folder, and a signal stack from before the snapshot" {
	undone mask_files change_folder signal_stack
}

@test "heap growth" {
	undone heap 'globals heap'
}

@test "new mappings" {
	undone map
}

@test "changes to mappings from before the snapshot, and dlopen" {
	contained unmap protect discard remap library
}

@test "files that are left open, read, replaced or closed" {
	undone open_files close_files
}

@test "a descriptor's flags" {
	contained flag_files
}

@test "exit handlers, and each way to exit" {
	undone exit_handler 'exit_handler exit_early' 'globals exit_at_once'
}

@test "signal handlers, pending signals and timers" {
	contained ignore handler pending timer
}

@test "a run that blocks every signal" {
	contained block 'block heap' 'block thread'
}

@test "threads, children, and the process's limits" {
	contained thread child limit
}

@test "a run that crashes or is ended at a dead end leaves nothing behind" {
	local effects='globals heap map open_files ignore'

	build_variants -DALONE
	agree on 'crashed terminated-early' "$effects" "$effects" "$effects crash" "$effects" block "$effects"
	expect asan.json '[.runs[].outcome] | indices("crashed")[]' 2
	expect plain.json '[.runs[].outcome] | indices("crashed")[]' 2
}

@test "a worker is replaced after a few seconds, with all that it has gathered" {
	need_root
	cat >program.c <<-'END'
		#include <stdio.h>
		#include <stdlib.h>
		#include <time.h>
		int main(void)
		{
			getchar();
			clock_t start = clock(); /* No rewind takes back a process's time. */
			while (clock() < start + CLOCKS_PER_SEC / 20)
				continue;
			if (start > 5 * CLOCKS_PER_SEC)
				abort();
		}
	END
	ebfuzz-cc -O0 program.c -o program
	configure ./program 'line = program.c:11'
	replay --set campaign.executor=rewind --set techniques.early_termination=off -- {1..110}
	expect replay.json 'all(.runs[]; .rewound and .outcome == "finished")' true
}

# small_reads FLAG...
small_reads() {
	need_root
	build run/small_reads.c "$@"
	configure ./program "line = small_reads.c:$(line_of run/small_reads.c by_kernel)"
	printf '%s\n' 'executor = rewind' '[techniques]' 'early_termination = off' >>config.ini
}

@test "small reads give what the kernel would, whatever other calls come between them" {
	for sanitizer in address memory; do
		small_reads -fsanitize=$sanitizer
		replay -- {1..8} block 9
		expect replay.json 'all(.runs[]; .rewound and .outcome == "finished")' true
	done
}

@test "small reads do not go to the kernel" {
	[ -e /proc/self/io ] || skip "this kernel does not count reads"
	small_reads -fsanitize=address
	replay -- count
	expect_outcomes finished
	replay --set techniques.read_ahead=off -- count
	expect_outcomes crashed
}

@test "the runtime's wrappers leave the same bytes on the stack in a worker's first run as in its later ones" {
	need_root
	cat >program.c <<-'END'
		#include <setjmp.h>
		#include <signal.h>
		#include <stdlib.h>
		#include <unistd.h>
		int is_marked(int marks)
		{
			volatile char stack[16384];
			int found = 1;
			for (int i = 0; i < sizeof(stack) - 512; i++) {
				found &= stack[i] == 77;
				if (marks) stack[i] = 77;
			}
			return found;
		}
		int main(void)
		{
			static jmp_buf place;
			char byte;
			access("/dev/stdin", R_OK);
			is_marked(1);
			read(0, &byte, 1);
			lseek(0, 0, SEEK_SET);
			if (!setjmp(place))
				longjmp(place, 1);
			if (!is_marked(0))
				abort();
		}
	END
	ebfuzz-cc -w -O0 program.c -o program
	configure ./program 'line = program.c:26'
	replay --set campaign.executor=rewind --set techniques.early_termination=off -- a a a
	expect_outcomes finished finished finished
}
