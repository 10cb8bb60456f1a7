#!/usr/bin/env bats
# Inputs whose structure is learnt, and seeds that are found without help.

load common
load campaign

SIGNATURE=kq8Zr2vTx0LmW5pa

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	ebfuzz-cc -O1 -fsanitize=address "$PROGRAMS/run/structure.c" -lz -o program
	ebfuzz-cc -O1 -fsanitize=address "$PROGRAMS/run/sessions.c" -o sessions
}

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR/program" .
}

# aim PART: there is no [campaign] seeds key, and the source tree is ./tree.
aim() {
	mkdir -p tree/tests
	printf '%s\n' '[program]' "command = ./program $1" 'source = tree' "env = SIGNATURE=$SIGNATURE" '[targets]' \
		"line = structure.h:$(line_of run/structure.h fault)" '[campaign]' 'time = 60s' "random_seed = $TEST_SEED" >config.ini
}

# builds PART STAGE PYTHON OPTION...: from the seed that the expression gives, the fault is found only with this stage.
builds() {
	aim "$1"
	python3 -c "import sys, zlib; sys.stdout.buffer.write($3)" >seed
	needs "$2" --set campaign.seeds=seed "${@:4}"
}

# finds NAME: the campaign takes a seed of this name, and gets to the fault.
finds() {
	ebfuzz run config.ini 2>log
	expect out/result.json '.targets[0].verdict' reproduced
	grep -q "seeds: of .* samples tried, kept [1-9] from .*tree .* such as .*$1" log
}

finds_nothing() {
	run ebfuzz run config.ini --set campaign.time=2s "$@"
	expect out/result.json '.targets[0].verdict' not-reached
}

@test "new records are put between old ones, with both lengths right" {
	builds chunks records "b'\0\0\0\x20' b'\0\0\0\2head\1\2' b'\0\0\0\6body\1\2\3\4\5\6' b'\0\0\0\0tail'"
}

@test "a reproducer is cut inside a record whose checksum must stay right" {
	cat >sum.c <<-'END'
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>
		int main(void)
		{
			static unsigned char bytes[999];
			unsigned length = fread(bytes, 1, sizeof(bytes), stdin), sum = 12345, stored;
			for (unsigned i = 4; i < length; i++)
				sum = sum * 31 + bytes[i];
			memcpy(&stored, bytes, 4);
			if (sum == stored && memchr(bytes + 4, '!', sizeof(bytes) - 4))
				abort();
		}
	END
	ebfuzz-cc sum.c -o sum
	configure ./sum 'line = sum.c:12'
	python3 -c 'import functools, sys; body = b"padding" * 9 + b"!" + b"padding"
sys.stdout.buffer.write(functools.reduce(lambda a, b: (a * 31 + b) % 2**32, body, 12345).to_bytes(4, "little") + body)' >seed
	ebfuzz run config.ini --set campaign.seeds=seed
	[ "$(tail -c +5 "$(reproducer)")" = '!' ]
}

@test "a value is solved inside a zlib stream that a library checks" {
	builds packed compression "zlib.compress(b'name and then the same, the same, the same')"
}

@test "a line is repeated with a counter in its name" {
	builds names numbering "b'first=1\n'"
}

@test "a definition is repeated so that each copy uses the next" {
	cp "$BATS_FILE_TMPDIR/sessions" program
	builds chain numbering "b'some words, and some more\nlet first = <one>\nlet other = <two>\nprint \$first;\n'"
}

@test "the last lines of a text are run once more" {
	cp "$BATS_FILE_TMPDIR/sessions" program
	builds twice appending "b'${SIGNATURE:0:8}\nlogin\nopen\n${SIGNATURE:8}'" --set=techniques.{phrases,generalize,numbering}=off
}

@test "an edit that helped one test case is made in another" {
	cp "$BATS_FILE_TMPDIR/sessions" program
	aim marked
	mkdir seeds
	echo "${SIGNATURE:0:8} first:wxyz" >seeds/first
	echo "${SIGNATURE:8} and the second:abcd" >seeds/second
	needs grafting --set campaign.seeds=seeds --set=techniques.{phrases,generalize}=off
}

@test "a byte that is looked for at the end of the input is put there" {
	cat >end.c <<-'END'
		#include <stdio.h>
		#include <stdlib.h>
		int main(int argc, char **argv)
		{
			static char text[99];
			if (argc > 1 ? fread(text, 1, 98, stdin) > 3 && text[4] == '~' : fgets(text, 99, stdin) && getchar() == '~')
				abort();
		}
	END
	ebfuzz-cc end.c -o end
	echo one >seed
	mapfile -t others < <(only cmplog)
	for command in ./end './end string'; do
		configure "$command" 'line = end.c:7'
		rm -rf out
		ebfuzz run config.ini --set campaign.seeds=seed "${others[@]}" 2>log
		expect out/result.json '.targets[0].verdict' reproduced
	done
}

@test "two of the program's words are made into a call" {
	build run/phrase.c -fsanitize=address
	builds '' phrases "b'some text to start from'"
}

# only STAGE: the settings that switch every other stage off, but for the one that waits for a slow report.
only() {
	sed -n '/define STAGES/,/^$/s/^\tROW(\([a-z_]*\)).*/--set=techniques.\1=off/p' "$TOP/fuzzer/config/techniques.h" | grep -vF -e ".$1=" -e .slow_runs=
}

@test "what one text needs for its coverage is put inside what another needs" {
	aim nested
	mkdir seeds
	printf 'one two\nthree %s{ four five }\nsix\n' "${SIGNATURE:0:8}" >seeds/block
	printf 'seven eight\nnine %s ten\n' "${SIGNATURE:8}" >seeds/statement
	mapfile -t others < <(only generalize)
	ebfuzz run config.ini --set campaign.seeds=seeds "${others[@]}" 2>log
	expect out/result.json '.targets[0].verdict' reproduced
}

@test "a word becomes the name under which a table registers a function of the stack" {
	report_from 'bellow()' call
	configure './program call'
	echo 'print(1)' >seed
	mapfile -t others < <(only hints)
	ebfuzz run config.ini --set campaign.seeds=seed "${others[@]}" 2>log
	[ "$(cat "$(reproducer)")" = bellow ]
}

@test "a word becomes one from a harness's own script" {
	cat >harness.c <<-'END'
		#include <stdlib.h>
		const char *volatile script = "a script that is too long to be a keyword, and that has the word xylophone in it";
		static unsigned hash(const char *text) { unsigned sum = 0; for (int i = 0; i < 9; i++) sum = (sum ^ sum >> 7 ^ text[i]) * 2654435761u; return sum; }
		int LLVMFuzzerTestOneInput(const char *bytes, size_t length)
		{
			if (length >= 9 && hash(bytes) == hash(script + 65))
				abort();
			return 0;
		}
	END
	ebfuzz-cc -fsanitize=fuzzer harness.c -o harness
	configure ./harness 'line = harness.c:7'
	echo 'word' >seed
	mapfile -t others < <(only hints)
	ebfuzz run config.ini --set campaign.seeds=seed "${others[@]}" 2>log
	[ "$(cat "$(reproducer)")" = xylophone ]
}

@test "names that the program looks up are combined, though none runs new code by itself" {
	cat >harness.c <<-'END'
		#include <stdlib.h>
		#include <string.h>
		const char *volatile names[] = { "walnut", "almond", "pecans" };
		int LLVMFuzzerTestOneInput(const char *bytes, size_t length)
		{
			int found = 0;
			for (volatile size_t i = 0; i < 3 && length == 20; i++)
				found += memcmp(bytes + 7 * found, names[found], 6) == 0;
			if (found == 3)
				abort();
			return 0;
		}
	END
	ebfuzz-cc -O1 -fsanitize=fuzzer harness.c -o harness
	configure ./harness 'line = harness.c:10'
	printf 'aaaaaa bbbbbb cccccc' >seed
	mapfile -t others < <(only hints)
	ebfuzz run config.ini --set campaign.seeds=seed "${others[@]}" --set techniques.value_profile=off 2>log
	[ "$(cat "$(reproducer)")" = 'walnut almond pecans' ]
}

@test "a sample is found among the examples of a manual" {
	aim signed
	printf '<p>Write:\n<pre>%s1&lt;..</pre>\n' "$SIGNATURE" >tree/manual.html
	finds 'manual.html#1'
	grep -q '1<' out/default/queue/*orig:manual*
}

@test "a sample is found among other files, and cut down to what the program reads" {
	aim signed
	for number in $(seq 50); do echo "other file $number, which is long enough" >"tree/$number.txt"; done
	{ echo "${SIGNATURE}1..." && head -c 100000 /dev/zero; } >tree/tests/sample.bin
	finds sample.bin
	[ "$(stat -c %s out/default/queue/*orig:sample.bin)" -lt 1000 ]
}

@test "a sample is found inside a compressed archive" {
	aim signed
	echo "${SIGNATURE}1..." >member.bin
	tar czf tree/samples.tar.gz member.bin
	finds samples.tar.gz/member.bin
}

@test "a sample is found among the string constants of a test" {
	aim signed
	printf 'check(%s, "%s"\n\t"%s\\x31\\056.\\n");\n' "'\"'" "${SIGNATURE:0:8}" "${SIGNATURE:8}" >tree/tests/check.c
	finds 'check.c#1'
}

@test "a sample is found among the here-documents of a test" {
	aim signed
	printf '%s\n' "cat >input <<'END'" "${SIGNATURE}1..." END >tree/tests/run
	finds 'run#1'
}

@test "a dictionary in the tree is used, and a file that only has its suffix is passed over" {
	aim signed
	echo "\"${SIGNATURE}1!..\"" >tree/format.dict
	echo 'no quotes here' >tree/spelling.dict
	ebfuzz run config.ini 2>log
	expect out/result.json '.targets[0].verdict' reproduced
	[ "$(grep -c 'using the dictionary' log)" = 1 ]
}

@test "no sample comes through a link, from a hidden file or from an output folder" {
	aim signed
	mkdir -p elsewhere tree/old/reproducers
	echo '{}' >tree/old/result.json
	echo "${SIGNATURE}1!.." | tee elsewhere/sample tree/.hidden >tree/old/reproducers/sample
	ln -s ../elsewhere tree/folder
	ln -s ../elsewhere/sample tree/file
	finds_nothing
	[[ $output == *"seeds: "* ]]
}

@test "seeds = none searches nothing" {
	aim signed
	echo "${SIGNATURE}1!.." >tree/sample
	finds_nothing --set campaign.seeds=none
	[[ $output != *"seeds: "* ]]
}

@test "a folder that is called none is still a folder of seeds" {
	aim signed
	mkdir none && echo "${SIGNATURE}1!.." >none/sample
	ebfuzz run config.ini --set campaign.seeds=none 2>log
	expect out/result.json '.targets[0].verdict' reproduced
}
