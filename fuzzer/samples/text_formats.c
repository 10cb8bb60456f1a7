/* Tiny valid texts of common formats and languages. Each uses the main features of its format once. */
#include "samples.h"

static const struct {
	const char *name, *text;
} texts[] = {
	{ "built-in.json", "{\"a\":[{\"b\":\"c\",\"d\":[1]},-2.5e3,true,null],\"e\":{\"f\":\"\\n\\u00e9\"}}\n" },
	{ "built-in.xml", "<?xml version=\"1.0\"?>\n<!DOCTYPE a [\n<!ELEMENT a ANY>\n<!ATTLIST a b CDATA #IMPLIED>\n"
			  "<!ENTITY e \"f\">\n]>\n<a b=\"c\" xmlns:n=\"u\"><n:d/>&e;&#65;<![CDATA[g]]><!--h--></a>\n" },
	{ "built-in.html", "<!DOCTYPE html>\n<html><head><title>a</title></head><body><p id=\"b\">c &amp; "
			   "<a href=\"d\">e</a></p><table><tr><td>f</td></tr></table></body></html>\n" },
	{ "built-in.svg",
	  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"8\" height=\"8\"><g transform=\"scale(2)\">"
	  "<path d=\"M0 0L4 4z\" fill=\"#f00\"/></g></svg>\n" },
	{ "built-in.yaml", "---\na: &b [1, \"c\"]\nd:\n  - e: *b\n  - |\n    f\n" },
	{ "built-in.toml", "# a\n[b]\nc = \"d\"\ne = 1\nf = [2.5, true]\n" },
	{ "built-in.csv", "a,b,c\n1,\"d,e\",2.5\n" },
	{ "built-in.md", "# a\n\n*b* [c](d) `e`\n\n- f\n1. g\n\n> h\n" },
	{ "built-in.css", "a.b > #c:hover { color: #f00; margin: 1px 2em }\n" },
	{ "built-in.diff", "--- a\n+++ b\n@@ -1,2 +1,2 @@\n c\n-d\n+e\n" },
	{ "built-in.c", "#define A(b) b\nstruct c { int d[2]; };\nint main(void) { return A(1) ? 'e' : \"f\"[0]; }\n" },
	{ "built-in.js", "var a = [1, \"b\", {c: 2}];\nfunction d(e) { return e.length + 1; }\nif (a) d(a);\n" },
	{ "built-in.lua", "local a = {1, \"b\", c = 2}\nlocal function d(e) return #e + 1 end\n"
			  "for i = 1, 2 do a.c = d(a) end\n" },
	{ "built-in.py", "def a(b):\n    return [c + 1 for c in b]\nd = {\"e\": a((1, 2))}\n" },
	{ "built-in.sh", "a=1\nfor b in c d; do echo \"$b${a}\" $((a + 1)); done\n" },
	{ "built-in.sql",
	  "CREATE TABLE a(b INT, c TEXT);\nINSERT INTO a VALUES(1, 'd');\nSELECT c FROM a WHERE b > 0;\n" },
	{ "built-in.lisp", "(define (a b) (if (< b 2) \"c\" '(d 1)))\n(a 1)\n" },
	{ "built-in.regex", "^(a|b+)[c-e]{1,2}\\d*$" },
	{ "built-in.url", "http://a:b@example.com:80/c/d?e=%20#f" },
	{ "built-in.http", "POST /a?b=c HTTP/1.1\r\nHost: example.com\r\nContent-Length: 2\r\n\r\nde" },
	{ "built-in.eml", "From: a@example.com\r\nSubject: b\r\nContent-Type: text/plain\r\n\r\nc\r\n" },
	{ "built-in.ppm", "P6\n2 2\n255\nabcdefghijkl" },
	{ "built-in.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 1\nf 1//1 2//1 3//1\n" },
};

void samples_of_text_formats(SampleSearch *search)
{
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		Sample *sample = samples_add(search, texts[i].name, texts[i].name, input_of_text(texts[i].text));

		if (sample)
			sample->is_built_in = true;
	}
}
