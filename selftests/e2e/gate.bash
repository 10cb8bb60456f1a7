# Builds programs/gate.c in the current folder, with a report for its vault and findings whose text is full of markup.
make_gate() {
	cp "$PROGRAMS/gate.c" .
	ebfuzz-cc -O0 -fsanitize=address gate.c -o gate
	printf '[program]\ncommand = ./gate\n[targets]\nreport = crash.txt\n' > config.ini
	cat > crash.txt <<-END
		==1==ERROR: AddressSanitizer: SEGV on unknown address 0x0 <img src=x id=injected> @DATA@
		    #0 0x1 in vault /src/gate.c:10:2
		    #1 0x2 in hall /src/gate.c:16:3
		    #2 0x3 in main /src/gate.c:28:3
	END
	jq -n 'def finding($line; $text): { ruleId: "<i id=injected>", message: { text: $text }, locations: [
			{ physicalLocation: { artifactLocation: { uri: "gate.c" }, region: { startLine: $line } } } ] };
		{ version: "2.1.0", runs: [ { tool: { driver: { name: "lint" } }, results: [
			finding(19; "z </script><script>alert(1)</script> <!--"), finding(27; "a \u001b[2J \u202e") ] } ] }' \
		> lint.sarif
}
