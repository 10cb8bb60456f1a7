#!/usr/bin/env python3
"""Wraps crash reports in seeded mixes of the ways people paste them, and checks that each still reads as labelled.

usage: paste.py FOLDER MIXES DEPTH [SEED]
Each sample in FOLDER gets MIXES mixes of 1 to DEPTH wrappings. Those that are misread are saved in the current folder.
"""
import html
import json
import pathlib
import quopri
import random
import re
import subprocess
import sys
import textwrap
import urllib.parse


def each_line(text, change):
    return "".join(change(number, line) + "\n" for number, line in enumerate(text.rstrip("\n").split("\n")))


def prefix(text, rng):
    form = rng.choice([
        "> ", "> > ", ">", "| ", "    ", "\t", "// ", "E   ", "web_1  | ", "[stderr] ", "{n}: ",
        "2025-03-04T09:15:{s:02}.{n:07}Z ", "2025-03-04T09:15:42.{n:07}Z 3: ", "[{n:5}.{s:06}] ", "[09:15:{s:02}] ",
        "Mar 04 09:15:{s:02} host1 demo[812]: ", "#12 {n}.{s} ", "build\ttest\t2025-03-04T09:15:{s:02}Z ",
    ])
    return each_line(text, lambda n, line: form.format(n=n + 1, s=n * 7 % 60) + line)


def journal(text, _):
    foreign = "Mar 04 09:15:42 host1 cron[377]: (root) CMD (run-parts /etc/cron.hourly)\n"
    return each_line(text, lambda n, line: foreign * (n % 7 == 5) + "Mar 04 09:15:42 host1 demo[812]: " + line)


def cut(text, rng):
    width = rng.choice([60, 72, 80, 100, 120])
    return each_line(text, lambda _, line: "\n".join(line[i:i + width] for i in range(0, len(line), width)))


def reflow(text, rng):
    width, split = rng.choice([60, 72, 78, 100]), rng.random() < 0.5
    return each_line(text, lambda _, line: textwrap.fill(line, width, break_long_words=split, break_on_hyphens=split))


def colour(text, _):
    return re.sub(r"\b0x[0-9a-fA-F]+\b|\bERROR\b|[\w/]+\.c\b", "\x1b[1;34m\\g<0>\x1b[0m", text)


def markup(text, rng):
    return "<pre><code>" + html.escape(text).replace("\n", rng.choice(["\n", "<br>\n", "<br>"])) + "</code></pre>\n"


WRAPPINGS = {
    "prefix": prefix,
    "prefix again": prefix,
    "journal": journal,
    "break": lambda text, rng: rng.choice([cut, reflow])(text, rng),
    "colour": colour,
    "fence": lambda text, _: f"Like #12 and #31 (see main.c:23), it dies:\n\n```console\n{text}```\nAny idea?\n",
    "html": markup,
    "spaces": lambda text, rng: rng.choice([
        each_line(text, lambda _, line: line.rstrip()),
        each_line(text, lambda _, line: line.strip()),
        text.replace("  ", "\xa0 "),
        text.replace("\n", "\n\n"),
    ]),
    "one line": lambda text, _: "Same here: `" + " ".join(text.split()) + "` Any idea?\n",
    "escape": lambda text, rng: rng.choice([
        "host1 demo[812]: " + text.replace("\n", "#012").replace("\t", "#011").replace("\x1b", "#033"),
        json.dumps({"body": text}),
    ]) + "\n",
}


def save(text, rng):
    if rng.random() < 0.2:
        text = rng.choice([
            quopri.encodestring(text.encode()).decode(),
            urllib.parse.quote(text),
            each_line(text, lambda _, line: json.dumps({"log": line + "\n", "stream": "stderr"})),
        ])
    line_end = rng.choice(["\n", "\n", "\r\n"])
    return text.replace("\n", line_end).encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]))


def choose(sample, depth, rng):
    """A report is broken at most once. Spaces in place of breaks inside words cannot be told from real ones."""
    broken = sample.startswith("pasted") and "wrapped" in sample
    names = []
    for name in rng.sample(list(WRAPPINGS), rng.randint(1, depth)):
        if not (broken and name in ("break", "one line")):
            names.append(name)
            broken |= name == "break"
    return names


def first_report(data):
    output = subprocess.run(["ebfuzz", "states", "-"], input=data, capture_output=True, check=False).stdout.decode()
    return output.split("\n\n")[0].strip()


def main(folder, mixes, depth, seed="1"):
    tried = misread = 0
    for sample in sorted(pathlib.Path(folder).glob("*.txt")):
        expected = sample.with_suffix(".expected").read_text().strip()
        for mix in range(int(mixes)):
            rng = random.Random(f"{seed} {sample.name} {mix}")
            text = sample.read_text()
            names = choose(sample.name, int(depth), rng)
            for name in names:
                text = WRAPPINGS[name](text, rng)
            tried += 1
            data = save(text, rng)
            if first_report(data) != expected:
                misread += 1
                pathlib.Path(f"{sample.stem}.{mix}").write_bytes(data)
                print(f"{sample.stem}.{mix}: {', '.join(names)}")
    print(f"{tried - misread} of {tried} mixes read as labelled")
    return misread > 0 or tried == 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
