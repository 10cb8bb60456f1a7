#!/usr/bin/env bats
# What real programs do around their bugs, and campaigns that could never succeed.

load common
load campaign
load one_line

@test "the input gets the suffix that follows @@, in the reproducer's command too" {
	program '' 'if (strstr(path, ".tar.gz")) block[at] = 1;'
	reproduces --set 'program.command=./program @@.tar.gz'
	run ! bash -c "$(grep '^    cp ' "$(reproducer).txt")"
	[[ $output == *AddressSanitizer* ]]
}

@test "beside a bare @@, a word with a suffix names an output" {
	program '' 'if (!strchr(path, 46)) block[at] = 1;'
	reproduces --set 'program.command=./program @@ @@.out'
}

@test "a program can write into a folder below its own, but not into a private one" {
	mkdir -p results/images && mkdir -m 700 private
	program '' 'if (fopen("results/images/new", "w") && !fopen("private/new", "w")) block[at] = 1;'
	reproduces
	[ ! -e results/images/new ]
}

@test "a folder that is mounted below the working folder is seen" {
	mkdir -p volume deep/data && touch volume/table
	program '' 'if (!access("deep/data/table", R_OK)) block[at] = 1;'
	unshare -m sh -c 'mount --bind volume deep/data && ebfuzz run config.ini'
}

@test "a function with several clones does not stop the program from starting" {
	program '__attribute__((target_clones("sse4.2", "default"))) int twice(int n) { return 2 * n; }' \
		'block[twice(at)] = 1;'
	reproduces
}

@test "a line is confirmed by a use after return" {
	program '__attribute__((noinline)) void keep(void) { char local[8]; block = local; }' 'keep(); sink = *block;'
	reproduces
}

@test "a use after free is found with 20 MB freed in between" {
	program 'void *volatile other; void churn(void) { for (int i = 0; i < 5000; i++) free(other = malloc(4096)); }' \
		'block = malloc(4096); free(block); churn(); for (int i = 0; i < 5000; i++) other = malloc(4096); sink = *block;'
	printf '!' >witness && ! ./program witness 2>report.txt
	configure './program @@'
	reproduces
}

@test "a read does not reproduce a write on its line" {
	program '' 'block[at] = 1;'
	printf '!\10' >witness && ! ./program witness 2>report.txt
	program '' 'sink = block[at];'
	configure './program @@'
	run -1 ebfuzz replay config.ini witness
	sed -i 's/WRITE of/READ of/' report.txt
	ebfuzz replay config.ini witness
}

@test "an overflow does not reproduce OSS-Fuzz's null dereference, in any letter case" {
	program '' 'sink = block[at];'
	printf '!\10' >witness
	configure './program @@'
	printf '%s\n' 'crash type: Null-dereference READ' 'CRASH STATE:' '  use' >report.txt
	run -1 ebfuzz replay config.ini witness
	sed -i 's/Null-dereference/Heap-buffer-overflow/' report.txt
	ebfuzz replay config.ini witness
}

@test "the same fault one line away is near, and is minimised" {
	program '' $'sink = *(int *)(long)(at & 0);\n*(volatile int *)block = 2;' -O0
	configure './program @@'
	printf '%s\n' 'Program received signal SIGSEGV, Segmentation fault.' '#0  use (path=0x0, at=1) at program.c:10' >report.txt
	run -1 ebfuzz run config.ini --set campaign.time=2s
	[[ $output == *'it fails on line 9, and the report on line 10'* ]]
	expect out/result.json '.targets[0].reasons[0].code' near-crash
	[ "$(cat "out/$(jq -r '.crash_groups[0].input' out/result.json)")" = '!' ]
}

@test "the stack protector's abort is reproduced" {
	program '' 'char name[16]; memset(name, 1, at & 63); puts(name);' -fno-sanitize=address -fstack-protector-all
	configure './program @@'
	printf '%s\n' '*** stack smashing detected ***: terminated' 'Program received signal SIGABRT, Aborted.' \
		'#0  0x00007ffff7eea1f0 in __stack_chk_fail () at ./debug/stack_chk_fail.c:24' \
		'#1  0x00005555555552a3 in use (path=0x0, at=40) at program.c:10' >report.txt
	reproduces
}

@test "an assertion that is compiled out is refused at once" {
	program '' 'assert(at != 7);' -DNDEBUG
	configure './program @@'
	echo "program: /src/program.c:9: void use(const char *, int): Assertion \`at != 7' failed." >report.txt
	run -2 ebfuzz run config.ini --set program.variants=off
	[[ $output == *NDEBUG* ]]
}

@test "a program that only root may run is refused before it is fuzzed" {
	program '' 'block[at] = 1;'
	chmod 750 program
	run -2 ebfuzz run config.ini
	[[ $output == *'chmod go+rx'* && ! -e out ]]
}

@test "a start-up that takes all the time leaves some for fuzzing" {
	program '__attribute__((constructor)) void start(void) { usleep(700000); }' 'block[0] = 1;'
	run -1 ebfuzz run config.ini --set campaign.time=1s
	expect out/result.json '.executions > 1' true
}

@test "a frame keeps its place when a folder's name has a colon and digits" {
	for folder in 'build 10:30 am' 'run:2'; do
		printf '%s\n' '==1==ERROR: AddressSanitizer: SEGV on unknown address 0x0' \
			"    #0 0x401000 in use /src/$folder/program.c:9:3" >report.txt
		ebfuzz states report.txt | grep 'use@program.c:9'
	done
}

@test "a bare @@ takes the suffix that most seeds have" {
	program '' 'if (strstr(path, ".glb")) block[at] = 1;'
	mkdir seeds && echo a >seeds/a.glb && echo b >seeds/b.glb && echo c >seeds/notes.txt
	reproduces --set campaign.seeds=seeds
	run ! bash -c "$(grep '^    cp ' "$(reproducer).txt")"
	[[ $output == *AddressSanitizer* ]]
}

@test "a file that a run removes or changes is back in the next" {
	for change in 'unlink("job")' 'truncate("job", 0)' 'unlink("queue/job") || rmdir("queue")'; do
		rm -rf out && mkdir -p queue && echo a | tee job >queue/job && chmod 666 job
		program "int is_first(void) { FILE *f = fopen(\"job\", \"r\"); return f && fgetc(f) == 'a' && !($change); }" \
			'if (is_first() && at == 99) block[at] = 1;'
		reproduces
		[ "$(cat job queue/job)" = $'a\na' ]
	done
}

@test "folders that a run names after its input are gone in the next" {
	program 'int mkdir(const char *, int);' \
		'char name[9]; sprintf(name, "d%d", at & 63); if (!mkdir(name, 0700) && at == 200) block[at] = 1;'
	reproduces
}

@test "a folder that was opened before the input is listed whole in each run" {
	cat >program.c <<-'END'
		#include <dirent.h>
		#include <stdio.h>
		#include <stdlib.h>
		int main(int argc, char **argv)
		{
			DIR *folder = opendir(".");
			int first = fgetc(fopen(argv[1], "r"));
			if (readdir(folder) && first == 'L')
				abort();
		}
	END
	ebfuzz-cc -O1 program.c -o program
	configure './program @@' 'line = program.c:9'
	reproduces
}

pool() {
	cat <<-'END'
		#include <pthread.h>
		#include <semaphore.h>
		static sem_t asked, answered;
		static void *serve(void *none) { for (;;) sem_wait(&asked), sem_post(&answered); }
		__attribute__((constructor)) static void start(void) { pthread_t t; pthread_create(&t, 0, serve, 0); }
		int ask(void) { sem_post(&asked); return !sem_wait(&answered); }
	END
}

@test "a thread that a constructor starts is there in every run" {
	pool >pool.c
	program 'int ask(void);' 'if (ask()) block[at] = 1;' pool.c
	reproduces
	grep 'starts threads' log
}

@test "a thread that a library starts is there in every run" {
	pool | gcc -xc -shared -fPIC - -o libpool.so
	program 'int ask(void);' 'if (ask()) block[at] = 1;' -L. -lpool "-Wl,-rpath,$PWD"
	reproduces
}

@test "a harness that earlier inputs switch off is no longer run in a loop" {
	cat >program.c <<-'END'
		#include <stdlib.h>
		volatile int sink;
		int LLVMFuzzerTestOneInput(const unsigned char *bytes, size_t length)
		{
			static int runs;
			if (++runs > 20 || length < 8)
				return 0;
			if (*(const long *)bytes == 0x1122334455667788)
				sink++;
			if (bytes[0] + sink == 1000)
				abort();
			return 0;
		}
	END
	ebfuzz-cc -O0 -fsanitize=fuzzer program.c -o program
	configure ./program 'line = program.c:10'
	run -1 ebfuzz run config.ini --set campaign.time=3s
	[[ $output == *'keeps state'* ]]
	expect out/result.json '.executor != "persistent"' true
}

@test "harmless undefined behaviour hides neither an overflow nor other undefined behaviour" {
	harmless='void mix(void) { sink = 2147483647; sink += 1; }'
	program "$harmless" 'mix(); if (at == 77) block[at] = 1;' -fsanitize=undefined
	reproduces
	program "$harmless" 'mix(); if (at == 77) sink = 1 << at;' -fno-sanitize=address -fsanitize=undefined
	printf '!M' >witness && UBSAN_OPTIONS=print_stacktrace=1 ./program witness 2>&1 | sed -n '/shift exponent/,$p' >report.txt
	configure './program @@'
	rm -r out
	reproduces
	expect out/result.json '.targets[0].kind' undefined-behavior
	cmp witness "$(reproducer)"
}

@test "a program's own assertion is reproduced from its message" {
	program '__attribute__((noinline)) void die(void) { abort(); }' 'if (at == 7) die();'
	configure './program @@'
	echo "tool: ../src/program.c:9: Assertion 'at != 7' failed." >report.txt
	reproduces
}

@test "a crash is cut down even if running it again takes longer than a stage allows" {
	counts='int *crashes; __attribute__((constructor)) void share(void) { crashes = mmap(0, 4, 3, MAP_SHARED | MAP_ANON, -1, 0); }'
	program "$counts" 'if (at == 77) { for (long end = clock() + 100000 * !!(*crashes)++; clock() < end;); block[at] = 1; }' \
		-include sys/mman.h -include time.h
	mkdir seeds && echo '!a and a long tail' >seeds/one
	reproduces --set campaign.seeds=seeds --set techniques.trim=off
	[ "$(cat "$(reproducer)")" = '!M' ]
}
