# Which findings and reports a crash confirms.
load common
load campaign
load doors

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_root
}

# Two bugs in one basic block: "ah" overflows on line 7, and "za" divides by zero on line 8.
build_block() {
	cat >block.c <<-'EOF'
		#include <stdio.h>
		#include <stdlib.h>
		int main(void)
		{
			char *volatile cell = malloc(8);
			volatile int divisor = getchar() - 'z', index = getchar() == 'h' ? 8 : 0;
			cell[index] = 1;
			divisor = 1000 / divisor;
			free(cell);
		}
	EOF
	ebfuzz-cc -O1 -fsanitize=address block.c -o program
	printf 'block.c:%s\n' '7:2: warning: out of bounds [bounds]' '7:2: warning: uninitialized [uninit]' \
		'8:2: warning: division by zero [zero]' >findings.txt
}

@test "a crash confirms only the findings of its block that it fits" {
	build_block
	configure ./program 'findings = findings.txt'
	replay -- ah
	expect replay.json '.targets[] | .verdict, (.confirmed[] | split(":")[1])' 'reproduced bounds'
	replay -- za
	expect replay.json '.targets[] | .verdict, (.confirmed[] | split(":")[1])' 'reproduced zero'
}

@test "a line is not confirmed by a crash on another finding's line" {
	build_block
	grep uninit findings.txt >one.txt
	configure ./program 'findings = one.txt' 'line = block.c:8'
	replay -- ah
	expect replay.json '.targets[].verdict' reached
	replay -- za
	expect replay.json '.targets[].verdict' reproduced
}

@test "a line that several functions share is confirmed in any of them" {
	cat >shared.cc <<-'EOF'
		#include <cstdio>
		#define ACCESSORS int get(int i) { return cells[i]; } int put(int i) { return cells[i] = 1; }
		int *cells = new int[4]();
		ACCESSORS
		int main()
		{
			int word = getchar(), index = getchar() & 7;
			auto at = [index] { return cells[index]; };
			return word == 'g' ? get(index) : word == 'p' ? put(index) : word == 'a' ? at() : 0;
		}
	EOF
	ebfuzz-c++ -O0 -fsanitize=address shared.cc -o program
	for row in '4 g4' '4 p4' '8 a4'; do
		configure ./program "line = shared.cc:${row% *}"
		replay -- "${row#* }"
		expect replay.json '.runs[].outcome, .targets[].verdict' 'crashed reproduced'
	done
}

@test "a failed assertion is not reproduced by an overflow on its line" {
	printf '%s\n' '#include <assert.h>' '#include <stdio.h>' 'volatile char cells[4] = "abcx";' \
		'int main(void) { assert(cells[getchar() & 7] != 120); }' >check.c
	ebfuzz-cc -O1 -fsanitize=address check.c -o program
	run ! sh -c 'echo 3 | ./program 2>report.txt'
	configure ./program
	replay -- 4
	expect replay.json '.targets[].verdict, .crash_groups[].kind' 'reached global-buffer-overflow'
	replay -- 3
	expect replay.json '.targets[].verdict' reproduced
}

# expect_rules SARIF WORDS: each word is RULE=VERDICT.
expect_rules() {
	expect "$1" '[.runs[].results[] | "\(.ruleId)=\(.properties.verdict)"] | sort[]' "$2"
}

@test "the SARIF of a campaign, resumed or merged, keeps each finding's own verdict" {
	build_block
	grep -v zero findings.txt >two.txt
	configure ./program 'findings = two.txt'
	for _ in new resumed; do
		run -0 ebfuzz run config.ini
		[[ $output == *'confirms: '*' bounds, on line 7'* ]]
		expect_rules out/findings.sarif 'bounds=reproduced uninit=reached'
	done
	ebfuzz merge out --output merged
	expect_rules merged/findings.sarif 'bounds=reproduced uninit=reached'
	expect merged/findings.sarif '[.runs[].results[] | select(.level == "error" or .properties.input)] | length' 1
}

@test "a second bug in a block that has its reproducer is kept as a near crash" {
	build_block
	mkdir seeds
	printf ah >seeds/overflow
	printf za >seeds/zero
	configure ./program 'findings = findings.txt'
	start --set campaign.seeds=seeds --set campaign.keep_going=on
	eventually sh -c 'ls out/default/crashes/*heap-buffer-overflow* out/default/crashes/*fpe*'
	stop TERM
	expect out/result.json '[.targets[0].confirmed[], .crash_groups[].near == .targets[0].id] | length, last' '2 true'
}

@test "a function that is only ever called through a cast has a path" {
	cat >cast.c <<-'EOF'
		#include <stdio.h>
		typedef int (*Handler)(void *);
		static int fits(void *data) { return data != NULL; }
		static void takes_a_number(long number) { printf("%ld", number); }
		static void in_no_table(long number) { printf("%lx", number); }
		Handler handlers[] = { fits, (Handler)takes_a_number }, unused = (Handler)in_no_table;
		int main(void) { return handlers[getchar() & 1](NULL); }
	EOF
	ebfuzz-cc -O1 cast.c -o program
	configure ./program 'line = cast.c:4' 'line = cast.c:5'
	ebfuzz plan --json config.ini >plan.json
	expect plan.json '.targets[] | .function, .standing' 'takes_a_number reachable in_no_table no-static-path'
}

is_called_flaky() {
	replay -- any
	expect replay.json '.targets[].verdict' flaky
}

# A replay may see the fault every time, or never, so it is repeated until it has seen both.
@test "a fault that shows in only some replays is flaky" {
	cat >coin.c <<-'EOF'
		#include <stdio.h>
		#include <stdlib.h>
		int main(void)
		{
			if (getchar() != EOF && fgetc(fopen("/dev/urandom", "r")) % 2)
				abort();
		}
	EOF
	ebfuzz-cc -O1 -fsanitize=address coin.c -o program
	configure ./program 'line = coin.c:6'
	wait_until is_called_flaky
}
