# Which findings a crash confirms.
load common
load campaign

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_root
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
	configure ./program 'findings = findings.txt'
	replay -- ah
	expect replay.json '.targets[] | .verdict, (.confirmed[] | split(":")[1])' 'reproduced bounds'
	replay -- za
	expect replay.json '.targets[] | .verdict, (.confirmed[] | split(":")[1])' 'reproduced zero'
}

@test "a line is not confirmed by a crash on another finding's line" {
	grep uninit findings.txt >one.txt
	configure ./program 'findings = one.txt' 'line = block.c:8'
	replay -- ah
	expect replay.json '.targets[].verdict' reached
	replay -- za
	expect replay.json '.targets[].verdict' reproduced
}
