# What harnesses for libFuzzer, AFL++ and OSS-Fuzz expect.
load common
load campaign
load doors

# harness NAME FLAG...: aims at the line that is marked with the program's name.
harness() {
	build "together/$1.c" -fsanitize=address "${@:2}"
	configure ./program "line = $1.c:$(line_of "together/$1.c" "$1")"
}

@test "a harness's own mutator gets past a checksum, with each executor" {
	need_root
	harness sealed -fsanitize=fuzzer
	for executor in auto fork rewind; do
		run -0 ebfuzz run config.ini --set campaign.executor=$executor --set campaign.output=$executor
	done
}

@test "a mutator that crashes is mentioned once, and is no crash of the program" {
	need_root
	harness sealed -fsanitize=fuzzer -DBROKEN
	run -0 ebfuzz run config.ini
	[ "$(grep -c "own mutator crashed" <<<"$output")" = 1 ]
	expect out/result.json .other_crashes 0
}

@test "an input for which the harness returns -1 stays out of the queue" {
	need_root
	harness choosy -lFuzzingEngine
	run -0 ebfuzz run config.ini --set campaign.keep_going=on --set campaign.time=2s
	for input in out/default/queue/*; do
		[ "$(head -c1 "$input" | tr -d '\0')" != R ] || [ "$(wc -c <"$input")" -lt 8 ]
	done
}

@test "AFL++'s macros build without a warning, and the program runs with and without ebfuzz" {
	ebfuzz-c++ -x c++ -Wall -Wextra -Werror -fsyntax-only "$PROGRAMS/together/persistent.c"
	harness persistent -Wall -Wextra -Werror
	./program <<<fine
	report_from 'LOOP\x04.'
	need_root
	run -0 ebfuzz run config.ini
}

@test "NAME.dict and NAME_seed_corpus.zip beside the program are used" {
	need_root
	doors locked
	echo '"opensesame"' >program.dict
	run -0 ebfuzz run config.ini --set campaign.output=by-dictionary
	rm program.dict

	mkdir seeds && printf 'opensesame and more' >seeds/way-in
	python3 -m zipfile -c program_seed_corpus.zip seeds
	run -0 ebfuzz run config.ini
	ls out/default/queue/*,orig:way-in

	echo rubbish >program_seed_corpus.zip
	run -2 ebfuzz run config.ini --set campaign.output=damaged
	[[ $output == *"cannot read the seeds in"*program_seed_corpus.zip* ]]
}

@test "OSS-Fuzz's options file, AFL++'s coverage macros and LLVMFuzzerRunDriver all work" {
	cat >own_main.c <<-'END'
		#include <stdint.h>
		#include <stdlib.h>
		#include <string.h>
		__AFL_COVERAGE();
		int LLVMFuzzerRunDriver(int *, char ***, int (*)(const uint8_t *, size_t));
		static int one(const uint8_t *data, size_t size) {
			if (FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION && size > 2 && !memcmp(data, "bug", 3))
				abort();
			return 0;
		}
		int main(int argc, char **argv) { __AFL_COVERAGE_OFF(); return LLVMFuzzerRunDriver(&argc, &argv, one); }
	END
	ebfuzz-cc -O1 -fsanitize=address,fuzzer own_main.c -o program
	echo '"bug"' >words.dict
	printf '%s\n' '[libfuzzer]' 'max_len = 7' 'dict = words.dict' '[asan]' 'strict_memcmp=0' >program.options
	configure ./program 'line = own_main.c:8'
	ebfuzz run config.ini
	grep strict_memcmp=0 "$(reproducer).txt"
	[ -z "$(find out/default/queue -type f -size +7c)" ]
	[ -e out/default/fuzzer_setup ]
}

@test "a switch's cases reach the solver" {
	cat >cases.c <<-'END'
		#include <stdint.h>
		#include <stdlib.h>
		#include <string.h>
		volatile int sink;
		int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
			uint64_t tag = 0;
			if (size >= sizeof(tag)) memcpy(&tag, data, sizeof(tag));
			switch (tag) {
			case 0x1122334455667788: sink = 1; break;
			case 0x7a3bc4d5e6f70819: sink *= 3; break;
			case 0x5eedfacade0ddba1:
				abort();
			case 0x0badc0ffee0ddf00: sink -= 7; break;
			}
			return 0;
		}
	END
	ebfuzz-cc -O1 -fsanitize=address,fuzzer cases.c -o program
	configure ./program 'line = cases.c:12'
	ebfuzz run config.ini --set campaign.time=10s
	expect out/result.json '.targets[0].verdict' reproduced
}

@test "a looping harness's large blocks take the pages of freed ones, and are still cleared and guarded" {
	need_root
	build together/large.c -fsanitize=address,fuzzer
	configure ./program "line = large.c:$(line_of together/large.c reused)" "line = large.c:$(line_of together/large.c unsound)"
	run -1 ebfuzz run config.ini --set campaign.time=2s
	expect out/result.json '.targets[].hits > 0' 'true false'
	run -1 ebfuzz run config.ini --set campaign.time=2s --set techniques.block_reuse=off --set campaign.output=without
	expect without/result.json '.targets[].hits' '0 0'
}
