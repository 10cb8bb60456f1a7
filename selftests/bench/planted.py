"""Plants bugs of ten kinds behind the parsers of two programs, and counts those that are flagged and confirmed."""

import json
import random
import tarfile

from .catalog import Case, select_cases
from .changes import diff_of, fresh_output, with_patch
from .comparison import markdown_table
from .fetch import SOURCES, fetch
from .fuzzers import ebfuzz_json
from .trials import Record

# For each kind: the faults that are right for it, and a body in which KEY sets it off.
BUGS = {
    "null": ("segv undefined-behavior", ["int own = 0, *p = &own;", "if (value == KEY) p = NULL;", "sink = *p;"]),
    "overflow": ("stack-buffer-overflow undefined-behavior",
                 ["volatile char row[8] = {0};", "int at = 0;", "if (value == KEY) at = 8;", "sink = row[at];"]),
    "use_after_free": ("heap-use-after-free",
                       ["char *p = calloc(1, 8);", "if (!p) return;", "if (value != KEY) { free(p); return; }",
                        "free(p);", "sink = *p;"]),
    "double_free": ("double-free", ["char *p = malloc(8);", "if (value == KEY) free(p);", "free(p);"]),
    "bad_free": ("bad-free", ["char own[8];", "char *p = NULL;", "if (value == KEY) p = own;", "free(p);"]),
    "division": ("fpe undefined-behavior", ["int by = 1;", "if (value == KEY) by = 0;", "sink = sink / by;"]),
    "shift": ("undefined-behavior", ["int by = 1;", "if (value == KEY) by = 40;", "sink = 1 << by;"]),
    "uninitialised": ("uninitialized", ["int own;", "if (value != KEY) own = value;", "if (own > 3) sink = 1;"]),
    "leak": ("leak", ["char *p = malloc(8);", "if (value == KEY)", "    return;", "free(p);"]),
    "allocation": ("segv undefined-behavior",
                   ["char *p;", "if (value != KEY) return;", "p = malloc(8);", "*(volatile char *)p = 1;", "free(p);"]),
}

# For each program: its parser's file, a line that the bugs go before, and the lines after which a value is known.
HOSTS = {
    "cjson-parse-object": ("cJSON.c", "static cJSON_bool parse_number(", [
        ("    item->valuedouble = number;", "number > 0 && number < 1000 ? (int)number : 0"),
        ("    item->valuestring = (char*)output;", "output[0] == '#' ? output[1] : 0")]),
    "giflib-gcb": ("dgif_lib.c", "static int DGifGetWord(GifFileType *GifFile, GifWord *Word);", [
        ("    GifFile->Image.Interlace = (Buf[0] & 0x40) ? true : false;", "GifFile->Image.Left"),
        ("    *ExtCode = Buf;", "*ExtCode")]),
}


def source_of(case: Case, name: str) -> str:
    fetch([case])
    with tarfile.open(SOURCES / case.tarball) as tarball:
        file = tarball.extractfile(next(member for member in tarball if member.name.partition("/")[2] == name))
        return file.read().decode("latin-1") if file else ""


def plant(case: Case, draw: int) -> Case:
    name, start, places = HOSTS[case.name]
    old = new = source_of(case, name)
    generator, functions = random.Random(f"{case.name} {draw}"), "static volatile int sink;\n"
    for (kind, (_, body)), key in zip(BUGS.items(), generator.sample(range(ord("A"), ord("Z") + 1), len(BUGS))):
        line, value = generator.choice(places)
        lines = "".join(f"    {statement.replace('KEY', str(key))}\n" for statement in body)
        functions += f"static void planted_{kind}(int value)\n{{\n{lines}}}\n"
        new = new.replace(f"{line}\n", f"{line}\n    planted_{kind}({value});\n", 1)
    return with_patch(case, f"planted-{draw}.patch", diff_of(name, old, new.replace(start, functions + start, 1)))


def rows_of(case: Case, result: Record) -> list[list[str]]:
    rows = []
    for kind, (faults, _) in BUGS.items():
        targets = [target for target in result["targets"] if target["function"] == f"planted_{kind}"]
        confirmed = [target for target in targets if target["verdict"] == "reproduced"]
        is_right = all(target["kind"] in faults.split() for target in confirmed)
        outcome = "not flagged" if not targets else "missed" if not confirmed else "confirmed" if is_right else "WRONG"
        rows.append([case.package, kind, outcome, *([f"{confirmed[0]['seconds']:.1f}", json.dumps(
            sorted(set(confirmed[0]["needs"]) - {"build_script"}))] if confirmed else ["", ""])])
    return rows + [[case.package, f"{target['function']}:{target['line']}", f"not planted: {target['kind']}", "", ""]
                   for target in result["targets"]
                   if target["input"] and not (target["function"] or "").startswith("planted_")]


def print_planted(draw: int, seconds: int) -> None:
    rows = []
    for case in select_cases(list(HOSTS)):
        planted = plant(case, draw)
        rows += rows_of(case, ebfuzz_json("run", planted.home / "scan.ini", *fresh_output(planted, seconds)))
    print("\n".join(markdown_table(["Program", "Bug", "Outcome", "Seconds", "Needs"], rows)))
