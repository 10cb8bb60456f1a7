#!/usr/bin/env bats
load common

export CC=ebfuzz-cc CFLAGS='-O1 -fsanitize=address'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$PROGRAMS"/builds/* .
}

# build OPTION...: the whole program in one step.
build() {
	ebfuzz-cc -fsanitize=address "$@" main.c visit.c parse.c -o program
}

# configure COMMAND SETTING...: writes config.ini.
configure() {
	printf '%s\n' '[program]' "command = $1" "${@:2}" '[targets]' 'report = report.txt' \
		'[campaign]' 'time = 60s' >config.ini
}

# works PROGRAM SETTING...: it runs by itself, and its crash is found again from the report alone.
works() {
	[ "$(echo harmless | "$1")" = "parsed 1" ]
	echo BOOM4 | "$1" 2>report.txt && return 1
	configure "$@"
	ebfuzz plan --json config.ini >plan.json
	[ "$(jq -r '[.targets[0].states[-1].frames[] | select(.resolution == "exact").function] - ["visit"] | join(" ")' \
		plan.json)" = "look_up parse main" ]
	jq -e '.required.functions | index("parse") and (index("never_called") | not)' plan.json
	need_root
	rm -rf out
	ebfuzz run config.ini
	jq -e '.targets[0].verdict == "reproduced"' out/result.json
}

# refused COMMAND TEXT: ebfuzz will not take the program, and says why.
refused() {
	cp "$DATA/crash/asan-gcc-heap-overflow.txt" report.txt
	configure "$1"
	run -2 ebfuzz plan config.ini
	[[ $output == *"$2"* ]]
}

@test "-O0 and -O3" {
	build -O0
	works ./program
	build -O3
	works ./program
}

@test "-flto and not position-independent; the plan survives strip" {
	build -O2 -flto -fno-pie -no-pie
	works ./program
	strip program
	ebfuzz plan config.ini
}

@test "--gc-sections, with two linkers" {
	command -v ld.gold || skip 'needs gold'
	for linker in bfd gold; do
		build -O2 -ffunction-sections -fdata-sections -Wl,--gc-sections -fuse-ld=$linker
		works ./program
	done
}

@test "response files, nested and with quotes" {
	mv parse.c 'the parser.c'
	echo "main.c visit.c 'the parser.c' @nested" >arguments
	echo '-flto -fsanitize=fuzzer-no-link,address -o "program"' >nested
	ebfuzz-cc @arguments
	works ./program
}

@test "a response file that no command line could hold" {
	seq -f '-Wl,--defsym=a_rather_long_name_for_a_symbol_that_nothing_in_the_program_uses_%g=0' 2000 >arguments
	(ulimit -s 512 && ebfuzz-cc -c -w parse.c @arguments)
	readelf -S parse.o | grep -F .ebfuzz.sites
}

@test "an assembly file" {
	ebfuzz-cc -Werror -c visit.S
	ebfuzz-cc -fsanitize=address main.c visit.o parse.c -o program
	works ./program
}

@test "a part built by gcc" {
	gcc -O2 -g -fno-omit-frame-pointer -c visit.c
	ebfuzz-cc -fsanitize=address main.c visit.o parse.c -o program
	works ./program
}

@test "a plug-in, found beside the program or named" {
	mkdir plugins bin
	ebfuzz-cc -fsanitize=address -fPIC -shared parse.c -o plugins/parse.so
	ebfuzz-cc -fsanitize=address -DPLUGIN="\"$PWD/plugins/parse.so\"" main.c visit.c -o program
	works ./program
	mv program bin
	works bin/program 'library = plugins/parse.so'
}

@test "ccache, on a hit" {
	export CCACHE_DIR=$PWD/ccache
	for _ in miss hit; do
		rm -f parse.o
		ccache ebfuzz-cc -fsanitize=address -c parse.c
	done
	ccache --print-stats | grep -P '^direct_cache_hit\t1|^preprocessed_cache_hit\t1'
	ebfuzz-cc -fsanitize=address main.c visit.c parse.o -o program
	works ./program
}

@test "CMake, with a shared library" {
	cmake -G Ninja -B obj
	ninja -C obj
	works obj/program
}

@test "Meson, with a static library" {
	LDFLAGS=-fsanitize=address meson setup obj
	ninja -C obj
	works obj/program
}

@test "autotools, through libtool's wrapper script" {
	autoreconf -i
	./configure --disable-dependency-tracking
	make
	[ "$(head -c2 program)" = '#!' ]
	works ./program
}

@test "-fsanitize=fuzzer links a driver that runs files, folders and standard input" {
	ebfuzz-cc -fsanitize=address,fuzzer harness.c parse.c -o harness
	mkdir corpus
	printf 12 >corpus/a
	printf 123 >corpus/b
	[ "$(./harness -runs=1 corpus/b corpus | paste -sd,)" = "initialised,3 bytes,2 bytes,3 bytes" ]
	run -1 ./harness <<<BOOM4
	[[ $output == *heap-buffer-overflow* ]]
	run -2 ./harness missing
	[[ $output == *"cannot open missing"* ]]
}

@test "a program with its own main keeps it under -fsanitize=fuzzer, as configure's tests need" {
	build -fsanitize=fuzzer
	works ./program
}

@test "steps that make no code are clang's own, without a warning" {
	for options in -E -M -fsyntax-only '-S -o -'; do
		# shellcheck disable=SC2086
		ebfuzz-cc -Werror $options parse.c | wc -c
	done 2>warnings
	[ ! -s warnings ]
	ebfuzz-c++ --version | grep clang
	ebfuzz-cc -v
}

@test "assembly outside a function finds the files that it includes through -Wa,-I" {
	mkdir assets
	printf included >assets/text
	cat >included.c <<-'END'
		#include <stdio.h>
		asm(".pushsection .rodata; text: .incbin \"text\"; .byte 0; .popsection");
		extern const char text[];
		int main(void) { puts(text); }
	END
	ebfuzz-cc -Wa,-Iassets included.c -o included
	[ "$(./included)" = included ]
}

@test "MSan, TSan and UBSan find nothing wrong with the slots" {
	for sanitizer in memory thread undefined; do
		ebfuzz-cc -O1 -fsanitize=$sanitizer,fuzzer harness.c parse.c -o harness
		[ "$(echo BOOM0 | setarch -R ./harness 2>&1 | paste -sd,)" = "initialised,6 bytes" ]
	done
}

@test "ASan still sees a use after return" {
	echo 'int *kept; void f(void) { int local; kept = &local; } int main(void) { f(); return *kept; }' >returned.c
	ebfuzz-cc -fsanitize=address returned.c -o returned
	ASAN_OPTIONS=detect_stack_use_after_return=1 run -1 ./returned
	[[ $output == *stack-use-after-return* ]]
}

@test "a program that ebfuzz cannot use is refused, with the remedy" {
	gcc main.c visit.c parse.c -o plain
	refused ./plain "rebuild it with CC=ebfuzz-cc"
	ebfuzz-cc -static main.c visit.c parse.c -o static
	refused ./static "without -static"
	printf '#!/bin/sh\n./plain\n' >script
	chmod +x script
	refused ./script "is a script"
	refused ./main.c "not an executable file"
	ebfuzz-cc -fPIC -shared parse.c -o libparse.so
	ebfuzz-cc main.c visit.c -L. -lparse -o lost
	refused ./lost LD_LIBRARY_PATH
	head -c 5000 lost >short
	chmod +x short
	refused ./short "cut short"
}
