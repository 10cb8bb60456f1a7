load common

places() {
	ebfuzz findings "$@" | cut -d' ' -f1 | paste -sd' '
}

# Prints the result of a jq filter over the findings in a file.
query() {
	ebfuzz findings --json "$1" | jq -r "$2" | paste -sd' '
}

samples() {
	find "$DATA/findings" -type f ! -name '*.expected'
}

refused() {
	run -2 ebfuzz findings "$1"
	[[ $output == *"$2"* ]]
}

@test "every sample reads as expected" {
	[ "$(samples | wc -l)" -ge 14 ]
	samples | while read -r sample; do
		places "$sample" | tr ' ' '\n' | sed 's,.*/,,' | sort | diff - <(sort "${sample%.*}.expected")
	done
}

@test "every sample reads the same as UTF-16 with CRLF, from standard input" {
	samples | while read -r sample; do
		sed 's/$/\r/' "$sample" | iconv -f UTF-8 -t UTF-16 | ebfuzz findings - | diff - <(ebfuzz findings "$sample")
	done
}

@test "every sample reads the same when copied from a web page" {
	samples | while read -r sample; do
		printf '```text\n%s\n```\n' "$(sed $'s/ /\xc2\xa0/g' "$sample")" >pasted
		[ "$(places pasted)" = "$(places "$sample")" ]
	done
}

@test "a structured file that is cut short is refused with its name and position" {
	samples | grep -v '\.txt$' | while read -r sample; do
		head -c 1000 "$sample" >part
		run -2 ebfuzz findings part
		[[ $output =~ part:[0-9]+.*cut\ short ]]
	done
}

@test "broken, empty and foreign files are refused" {
	printf '{\n"runs": [,]}' >broken
	refused broken 'broken:2:10: the JSON is broken'
	printf '<results>\n<a></b>\n</results>' >tags
	refused tags 'tags:2:6: the XML is broken'
	printf '<results>%s' "$(printf '<a>%.0s' {1..999})" >deep
	refused deep 'nested too deeply'
	echo '{"version": "1.0.0", "runs": []}' >old
	refused old 'version 2.1.0'
	echo '{"name": "left-pad"}' >foreign
	refused foreign "no analyser's output"
	touch empty
	refused empty 'empty is empty'
	refused "$DATA/demo/main.c" 'no findings are recognised'
}

@test "a tool has one name in all its formats" {
	for sample in $(samples); do
		name=${sample##*/}
		[ "$(query "$sample" '[.[].tool] | unique[]')" = "${name%%-*}" ]
	done
}

@test "a double free has the same kinds and the first free on its flow, whoever reports it" {
	for sample in clang-analyzer-plist.plist clang-tidy-text.txt codeql-sarif.sarif cppcheck-text.txt \
		cppcheck-xml.xml gcc-analyzer-json.json gcc-analyzer-text.txt; do
		[ "$(query "$DATA/findings/$sample" '.[] | select(.line == 62) | .kinds[], .flow[-1].line')" = \
			'double-free bad-free 61' ]
	done
}

@test "gcc's drawing of a path gives the flow that its JSON gives" {
	local flow='.[] | select(.line == 42) | .flow[] | "\(.function)@\(.file):\(.line)"'
	[ "$(query "$DATA/findings/gcc-analyzer-text.txt" "$flow")" = "$(query "$DATA/findings/gcc-analyzer-json.json" "$flow")" ]
}

@test "SARIF: base ids, escapes, indices, several runs and suppressions" {
	jq -n 'def at($artifact; $line): {locations: [{physicalLocation: {artifactLocation: $artifact, region: {startLine: $line}}}]};
	{version: "2.1.0", runs: [
		{tool: {driver: {name: "Some Tool"},
			extensions: [{rules: [{id: "R1", properties: {tags: ["external/cwe/cwe-369"]}, messageStrings: {m: {text: "by {0}"}}}]}]},
		 originalUriBaseIds: {TOP: {uri: "file://localhost/my%20code/"}, SRC: {uri: "src/", uriBaseId: "TOP"},
			LOOP: {uri: "", uriBaseId: "LOOP"}},
		 artifacts: [{location: {uri: "b.c", uriBaseId: "SRC"}}],
		 results: [
			at({uri: "%C3%A4.c", uriBaseId: "SRC"}; 1) + {rule: {index: 0, toolComponent: {index: 0}}, message: {id: "m", arguments: ["zero"]}},
			at({index: 0}; 2),
			at({uri: "file:/c.c", uriBaseId: "SRC"}; 3),
			at({uri: "win\\100%.c", uriBaseId: "LOOP"}; 4) + {suppressions: [{kind: "external", status: "rejected"}]},
			at({uri: "x.c"}; 5) + {suppressions: [{kind: "inSource"}]},
			at({uri: "x.c"}; 6) + {kind: "pass"},
			{message: {text: "nowhere"}}]},
		{tool: {driver: {name: "GNU C17"}}, results: [at({uri: "d.c"}; 7)]},
		{tool: {driver: {name: "crashed"}}, results: null}]}' >log.sarif
	[ "$(query log.sarif '.[] | "\(.file):\(.line)"')" = '/my code/src/ä.c:1 /my code/src/b.c:2 /c.c:3 win/100%.c:4 d.c:7' ]
	[ "$(query log.sarif '(.[0] | .tool, .rule, .message, .kinds[-1]), .[-1].tool')" = 'some-tool R1 by zero fpe gcc' ]
	run -0 ebfuzz findings log.sarif
	[[ $output == *'runs that failed'*': 1'*'suppressed or resolved: 2'*'file and line: 1'* ]]
}

@test "documents may follow one another, among a build's other output" {
	{
		echo '[ 50%] Building'
		cat "$DATA/findings/gcc-analyzer-json.json"
		printf '\n[]\nmake: Leaving directory\n'
		cat "$DATA/findings/cppcheck-xml.xml" "$DATA/findings/clang-analyzer-plist.plist"
	} >build.log
	[ "$(places build.log | wc -w)" = 19 ]
}

@test "warnings are read through colours and timestamps, and in older shapes" {
	printf '%b\n' '2024-05-06T07:08:09.1234567Z \e[1ma b.c:1:2: \e[35mwarning: \e[0mx [-Wanalyzer-malloc-leak]' \
		'[b.c:1] -> [b.c:2]: (error) Memory leak: p' 'c.c:3:  [4] (buffer) strcpy:' \
		'C:\\src\\d.c:4:1: warning: x [core.DivideZero]' >log
	[ "$(query log '.[] | "\(.file):\(.line)=\(.tool)"')" = 'a b.c:1=gcc b.c:2=cppcheck c.c:3=flawfinder C:/src/d.c:4=clang' ]
}

@test "a clean run of cppcheck has no findings and is no error" {
	printf 'Checking a.c ...\n1/1 files checked 100%% done\n' >log
	run -0 ebfuzz findings log
	[[ $output == *'no findings'* ]]
}

@test "a table may be saved by a spreadsheet" {
	printf 'Our findings\n\nWarning;Line;File\n"two;\n""lines""";12;a.c\n;;\n' >table.csv
	[ "$(query table.csv '.[] | .file, .line, .message')" = 'a.c 12 two; "lines"' ]
	echo 'x;1.234;b.c' >>table.csv
	refused table.csv "table.csv:7: '1.234' is not a line number"
}

@test "a list of places is read, and a stray line in it is refused" {
	printf 'a.c:1\n\nsrc/b.c:20:  memcpy(a, b, n);\n' >list
	[ "$(places list)" = 'a.c:1 src/b.c:20' ]
	echo 'c.c line 3' >>list
	refused list 'list:4:'
}

@test "a patch gives its added lines, and the line after each removal" {
	mkdir a b
	seq 30 | tee a/x.c a/gone.c >a/NEWS
	seq 30 | sed '3s/.*/++ three/; 15d; 25a new' | tee b/x.c >b/NEWS
	for context in 0 3; do
		diff -rU$context a b >fix.patch || true
		[ "$(places fix.patch)" = 'x.c:3 x.c:15 x.c:25' ]
	done
	head -n -2 fix.patch >cut.patch
	refused cut.patch 'cut short'
	diff -u a/NEWS b/NEWS >news.patch || true
	refused news.patch 'no line of a C or C++ file'
	diff a/x.c b/x.c >plain.patch || true
	refused plain.patch 'not a unified diff'
}

@test "a patch may quote its names, or compare with a renamed copy" {
	printf '%s\n' '--- "a/\303\244.c"' '+++ "b/\303\244.c"' '@@ -1 +1 @@' -a '\ No newline at end of file' +b \
		'--- y.c' '+++ y.c.new' '@@ -2 +2 @@' -a +b '-- ' 2.39.5 >fix.diff
	[ "$(places fix.diff)" = 'ä.c:1 y.c:2' ]
}

@test "each of the other tools' formats gives its place, tool and kind, without what was dismissed" {
	while IFS="|" read -r expected text; do
		printf '%b\n' "$text" >output
		[ "$(query output '.[] | "\(.file):\(.line)", .tool, .kinds[0]')" = "$expected" ]
	done <<-'END'
		/s/a.c:12 coverity segv|{"formatVersion":7,"issues":[{"checkerName":"FORWARD_NULL","mainEventFilePathname":"/s/a.c","mainEventLineNumber":12},{"checkerName":"UNINIT","stateOnServer":{"triage":{"classification":"False Positive"}}}]}
		/s/a.c:12 coverity leak|*** CID 7:  Resource leaks  (RESOURCE_LEAK)\n/s/a.c: 12 in f()
		a.c:12 pvs-studio undefined-behavior|{"version":2,"warnings":[{"code":"V610","positions":[{"file":"a.c","line":12}]},{"code":"V557","falseAlarm":true,"positions":[{"file":"a.c","line":1}]}]}
		a.c:12 pvs-studio heap-use-after-free|a.c:12:1: error: V774 The pointer was used.
		a.c:12 pvs-studio leak|Viva64-EM<#~>full<#~>12<#~>a.c<#~>error<#~>V773<#~>Lost.<#~>false<#~>1<#~>
		src/a.c:12 sonarqube double-free|{"total":1,"issues":[{"rule":"c:S3520","component":"org:app:src/a.c","line":12}]}
		/s/a.c:12 codechecker segv|[HIGH] /s/a.c:12:5: p may be null [core.NullDereference]\n    *p = 1;
		/s/a.c:12 codechecker segv|{"version":1,"reports":[{"checker_name":"core.NullDereference","file":{"path":"/s/a.c"},"line":12}]}
		C:/Program Files (x86)/a.c:12 msvc heap-buffer-overflow|2>C:\\Program Files (x86)\\a.c(12,3): warning C6386: Too far. [C:\\a.vcxproj]
		src/a.c:12 codeql bad-free|"Mismatching new/free or malloc/delete","Of two, kinds","warning","A [[""block""|""relative:///a.c:1:1:1:2""]]","/src/a.c","12","3","12","9"
		a.c:12 infer stack-use-after-scope|#0\na.c:12: error: Stack Variable Address Escape\n  Address of `x` is returned.\n  11. int x;
	END
}

@test "a rule's name decides the kind before its CWE" {
	echo 'a.c:1:1: warning: see CWE-401 [new-free-mismatch]' >log
	[ "$(query log '.[].kinds[]')" = bad-free ]
}
