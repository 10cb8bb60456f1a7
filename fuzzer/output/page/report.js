// Builds the page from the data. Every string goes in as a text node, never as markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const { result, jobs } = data;

const VERDICTS = ["reproduced", "flaky", "unverified", "reached", "not-reached", "no-static-path", "not-built"];
const ROLES = { alloc: "Allocation", free: "Free", step: "On the analyser's path", fault: "Fault" };
const JOB_COLOURS = ["--blue", "--green", "--amber", "--red", "--grey"];
const MAX_CARDS = 12; // targets shown in full at first; the table opens the others
const MAX_TIMELINE_ROWS = 40;
const MAX_DUMPED_BYTES = 4096;

// Elements and text

// Control characters and those that reorder text are shown, not obeyed.
const visible = text => String(text).replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, "\ufffd");

function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	for (const child of children.flat(Infinity))
		if (child)
			element.append(child instanceof Node ? child : visible(child));
	return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
	fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const faint = (...children) => html("span", { class: "faint" }, children);
const badge = name => html("span", { class: `badge ${name}` }, name);
const section = (id, title, ...children) => html("section", { id }, html("h2", {}, title), children);

const number = value => value.toLocaleString("en", { maximumFractionDigits: 2 });
const compact = value => value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function duration(seconds) {
	const [size, unit] = seconds >= 7200 ? [3600, "h"] : seconds >= 120 ? [60, "min"] : [1, "s"];
	return `${Number((seconds / size).toPrecision(3))} ${unit}`;
}

function place({ file, line }) {
	const root = jobs.find(job => file?.startsWith(`${job.source}/`))?.source;
	const path = root ? file.slice(root.length + 1) : file;
	return path ? path + (line ? `:${line}` : "") : "";
}

const frameText = frame => (frame?.function ?? "?") + (frame?.file ? ` at ${place(frame)}` : "");

// Targets, with what the jobs recorded of them

const isTriggered = target => VERDICTS.indexOf(target.verdict) < VERDICTS.indexOf("reached");

function joinLadders(ladders) {
	return (ladders[0] ?? []).map((rung, index) => {
		const same = ladders.map(ladder => ladder[index] ?? {});
		const runs = same.reduce((sum, each) => sum + (each.runs ?? 0), 0);
		return { ...rung, reached: same.some(each => each.reached), runs };
	});
}

function withDetails(target) {
	const records = jobs.map(job => job.targets?.[target.id]).filter(Boolean);
	return { findings: [], ...records[0], ...target, ladder: joinLadders(records.map(record => record.ladder)) };
}

const gapOf = target => target.explanation?.gap ?? Number.MAX_VALUE;
const targets = result.targets.map(withDetails)
	.sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict) || gapOf(a) - gapOf(b));
const featured = targets.filter((target, index) => index < MAX_CARDS || target.kind || isTriggered(target));
const title = target => (target.kind ? `${target.kind} in ` : "") + frameText(target);

// The target, or the crash near it, whose input confirms a finding. With neither, the finding has only been reached.
const proofOf = (finding, target) => !finding.key || target.confirmed?.includes(finding.key) !== false ? target :
	result.crash_groups.find(crash => crash.near === target.id && crash.confirmed?.includes(finding.key));

function verdictOf(finding, target) {
	const proof = proofOf(finding, target);
	return proof ? proof.verdict ?? "reproduced" : "reached";
}

function adviceOf(finding, target) {
	const proof = proofOf(finding, target);
	return proof === target ? target.advice ?? "" : proof ? `fix it: ${proof.input} shows ${proof.kind}` : "";
}

function meaning(target) {
	const found = `Found after ${duration(target.seconds ?? 0)}.`;
	return {
		"reproduced": `${found} It fails so three times out of three, in a fresh process with no probes.`,
		"flaky": `${found} It failed so in some replays only.`,
		"unverified": `${found} The service failed in the matching place, and no fresh one could be started.`,
		"reached": `The line ran in ${counted(target.hits, "run")} without this fault. That does not show it is safe.`,
		"not-reached": target.furthest_frame ? `No run got beyond ${frameText(target.furthest_frame)}.` :
			"No run got there.",
		"no-static-path": "No path to it from the program's entry was found.",
		"not-built": "This code is not in the program.",
	}[target.verdict];
}

// Verdicts

function headline() {
	const triggered = targets.filter(isTriggered).length;
	if (targets.length !== 1)
		return `${triggered} of ${counted(targets.length, "target")} triggered`;
	const verdict = targets[0].verdict.replaceAll("-", " ");
	return `${verdict[0].toUpperCase()}${verdict.slice(1)}: ${targets[0].kind ?? "the finding"} in ` +
		(targets[0].function ?? place(targets[0]));
}

function link(target, text) {
	const anchor = html("a", { href: `#${encodeURIComponent(`target-${target.id}`)}` }, text);
	anchor.addEventListener("click", () => { cardOf(target).open = true; });
	return anchor;
}

function verdicts() {
	const listed = targets.length <= MAX_CARDS ? targets : targets.filter(each => each.kind || isTriggered(each));
	const tally = VERDICTS.map(name => [name, targets.filter(target => target.verdict === name).length]);
	const programs = [...new Set(jobs.map(job => job.program))].join(", ");
	const figures = {
		"Time": duration(result.seconds),
		"Runs": number(result.executions),
		"Runs a second": number(Math.round(result.executions / (result.seconds || 1))),
		"Ended early": `${Math.round(100 * result.terminated_early / (result.executions || 1))}%`,
		"Other crashes": number(result.other_crashes),
		"Executor": result.executor,
		"Tracker": result.tracker,
	};
	return html("header", { id: "verdicts" },
		faint("ebfuzz report", programs && ` on ${programs}`),
		html("h1", {}, headline()),
		result.base && html("p", {}, `Crashes that the base does not have: ${result.crash_groups.filter(crash => crash.new).length}.`),
		result.drafted_harness && html("p", {}, "All crashes come from a drafted harness. See whether a real caller could cause them."),
		targets.length > 1 && html("p", {}, tally.map(([name, count]) => count && [badge(name), ` ${count}\u2003`])),
		html("ul", { class: "verdicts" }, listed.map(target => html("li", { class: target.verdict },
			badge(target.verdict), " ", link(target, title(target)), html("br", {}), faint(meaning(target))))),
		html("dl", { class: "figures" }, Object.entries(figures).map(([name, value]) =>
			html("div", {}, html("dt", {}, name), html("dd", {}, value)))));
}

// One target

function excerpt({ file, line }, context) {
	const lines = Object.entries(data.excerpts[file] ?? {}).filter(([at]) => Math.abs(at - line) <= context);
	const indent = Math.min(...lines.map(([, text]) => text.search(/\S/)).filter(column => column >= 0));
	return lines.length && html("pre", {}, lines.map(([at, text]) => [faint(at.padStart(5), "  "),
		html(context && Number(at) === line ? "mark" : "span", {}, text.slice(indent)), "\n"]));
}

function rungItem(rung, isSite) {
	// Counts fall by orders of magnitude down a ladder, so the bar is logarithmic.
	const width = Math.min(100, 100 * Math.log1p(rung.runs) / Math.log1p(result.executions || 1));
	const count = !rung.built ? "not in this build" : rung.runs ? counted(rung.runs, "run") :
		rung.reached ? "reached" : "not reached";
	return html("li", { class: rung.reached ? "rung climbed" : "rung" },
		html("div", {},
			html("span", {}, html("b", {}, rung.function ?? "?"), " ", faint(place(rung))),
			html("span", { class: "number" }, count),
			html("span", { class: "bar" }, html("i", { style: `width: ${width}%` }))),
		rung.built && excerpt(rung, isSite ? 2 : 0));
}

function ladder(rungs) {
	return [...new Set(rungs.map(rung => rung.state))].map(state => {
		const own = rungs.filter(rung => rung.state === state);
		return [html("h3", {}, ROLES[own[0].role], faint(", outermost frame first")),
			html("ol", { class: "ladder" }, own.map(rung => rungItem(rung, rung === own.at(-1))))];
	});
}

// `ranges` are the first and last offsets of the bytes to mark.
function hexDump(bytes, ranges) {
	const isMarked = offset => ranges.some(([first, last]) => offset >= first && offset <= last);
	const hex = (value, digits) => value.toString(16).padStart(digits, "0");
	const rows = [];
	for (let offset = 0; offset < bytes.length; offset += 16) {
		const row = [...bytes.slice(offset, offset + 16)];
		rows.push(faint(hex(offset, 8)), "  ",
			row.map((c, index) => [index > 0 && " ", isMarked(offset + index) ? html("mark", {}, hex(c.charCodeAt(0), 2)) :
				hex(c.charCodeAt(0), 2)]), " ".repeat(50 - 3 * row.length),
			faint(row.join("").replace(/[^ -~]/g, ".")), "\n");
	}
	return html("pre", { class: "dump hex" }, rows);
}

function asText(bytes) {
	const escape = c => `\\x${c.charCodeAt(0).toString(16).padStart(2, "0")}`;
	return html("pre", { class: "dump text" }, bytes.replace(/[^ -~\n\t]/g, escape));
}

// The text beside a reproducer has its command as the first indented paragraph, and the report after that.
function account(text) {
	const [, command, report] = /\n\n {4}(\S[^]*?)\n\n([^]*)/.exec(text) ?? [text, "", text];
	return [command && [html("h3", {}, "Command"), html("pre", { class: "command" }, command)],
		report.trim() && [html("h3", {}, "Report"), html("pre", { class: "dump" }, report)]];
}

function inputView(name, heading, explanation) {
	const input = data.inputs[name];
	if (!input)
		return html("p", {}, "The input is ", html("code", {}, name), " in the output folder.");
	const bytes = atob(input.base64), shown = bytes.slice(0, MAX_DUMPED_BYTES);
	const download = { href: `data:application/octet-stream;base64,${input.base64}`, download: name.split("/").pop() };
	return [html("h3", {}, heading, faint(`, ${counted(input.size, "byte")}, in ${name} `),
			bytes.length === input.size && html("a", download, "Save")),
		explanation && html("p", { class: "explanation" }, explanation.text),
		shown.length < input.size && html("p", {}, faint(`The first ${counted(shown.length, "byte")} are shown.`)),
		shown && [hexDump(shown, explanation?.bytes ?? []), html("h3", {}, "As text"), asText(shown)],
		input.account && account(input.account)];
}

function card(target) {
	const branch = target.blocking_branch, input = target.input ?? target.reached_input ?? target.nearest_input;
	return html("details", { class: "card", id: `target-${target.id}` },
		html("summary", {}, badge(target.verdict), " ", title(target), " ", faint(target.id)),
		target.headline && html("p", {}, html("code", {}, target.headline)),
		target.findings.map(finding => html("p", {}, target.confirmed && [badge(verdictOf(finding, target)), " "],
			html("b", {}, finding.tool), " ", faint(finding.rule), " ", finding.message)),
		html("p", {}, meaning(target), ` Best state score: ${number(target.best_state_score)}.`),
		Object.keys(target.needs ?? {}).length > 0 && html("p", {}, target.advice),
		target.fragile && html("p", {}, "This input is fragile: the crash depends on how this build lays out its memory."),
		target.reasons?.length > 0 && html("ul", { class: "reasons" }, target.reasons.map(reason => html("li", {}, reason.text))),
		ladder(target.ladder),
		branch && [html("h3", {}, "Blocking branch", faint(`, in ${frameText(branch)}`)), excerpt(branch, 2)],
		input && inputView(input, target.input ? "Input" : "Nearest input", target.explanation));
}

const cards = section("targets", "Targets");
const cardOf = target => document.getElementById(`target-${target.id}`) ?? cards.appendChild(card(target));

function otherCrash(crash) {
	return html("details", { class: "card" },
		html("summary", {}, crash.new && "New, and not in the base: ", `${crash.kind} in ${frameText(crash.frames[0])} `,
			faint(counted(crash.count, "time"), crash.near && `, near ${crash.near}`)),
		crash.difference && html("p", {}, `It is not the target's fault: ${crash.difference}.`),
		html("pre", {}, crash.frames.map((frame, index) => `#${index} ${frameText(frame)}\n`)),
		crash.input && inputView(crash.input, "Input"));
}

// Plots

const endTime = Math.max(1e-3, ...jobs.map(job => job.samples.at(-1)?.seconds ?? 0));

// Round values from 0, up to the first that is not below `most`.
function ticks(most, unit = 1) {
	const rough = most / unit / 4, power = 10 ** Math.floor(Math.log10(rough));
	const step = unit * power * [1, 2, 2.5, 5, 10].find(factor => factor * power >= rough);
	return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
}

function timeAxis(x, top, bottom) {
	return ticks(endTime, endTime >= 7200 ? 3600 : endTime >= 120 ? 60 : 1).filter(time => time <= endTime).map(time => [
		svg("line", { x1: x(time), x2: x(time), y1: top, y2: bottom }),
		svg("text", { x: x(time), y: bottom + 15, "text-anchor": "middle" }, duration(time))]);
}

function plot(key, name, unit) {
	const [left, right, top, bottom] = [42, 322, 10, 150];
	const levels = ticks(jobs.flatMap(job => job.samples).reduce((most, each) => Math.max(most, each[key]), 1));
	const x = time => left + (right - left) * time / endTime;
	const y = value => bottom - (bottom - top) * value / levels.at(-1);
	const curve = (job, index) => svg("path", {
		d: `M${job.samples.map(sample => `${x(sample.seconds).toFixed(1)} ${y(sample[key]).toFixed(1)}`).join("L")}h0`,
		style: `stroke: var(${JOB_COLOURS[index % JOB_COLOURS.length]})`,
	}, svg("title", {}, job.name));
	return html("figure", {}, html("figcaption", {}, name, faint(`, ${unit}`)),
		svg("svg", { viewBox: "0 0 340 172", role: "img", "aria-label": `${name} over time` },
			levels.map(level => [svg("line", { x1: left, x2: right, y1: y(level), y2: y(level) }),
				svg("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, compact(level))]),
			timeAxis(x, top, bottom), jobs.filter(job => job.samples.length).map(curve)));
}

// A target's stretches in each state. Where jobs share a target, the first job's.
function stretches(target) {
	const job = jobs.find(each => each.changes.some(change => target.id in change.schedule));
	const changes = job?.changes.filter(change => target.id in change.schedule) ?? [];
	return changes.map((change, index) => ({
		state: change.schedule[target.id],
		from: change.seconds,
		to: changes[index + 1]?.seconds ?? job.samples.at(-1)?.seconds ?? change.seconds,
	}));
}

function timeline() {
	const [left, right, height] = [230, 1020, 19];
	const rows = targets.slice(0, MAX_TIMELINE_ROWS), bottom = rows.length * height;
	const x = time => left + (right - left) * time / endTime;
	const row = (target, index) => [
		svg("text", { x: left - 10, y: index * height + 13, "text-anchor": "end" }, target.id.slice(-34)),
		stretches(target).map(({ state, from, to }) => svg("rect",
			{ class: state, x: x(from), width: Math.max(1, x(to) - x(from)), y: index * height + 3, height: 13 },
			svg("title", {}, `${state} from ${duration(from)} to ${duration(to)}`)))];
	return [html("p", {}, badge("active"), " aimed at\u2003", badge("paused"), " waiting for its turn\u2003",
			badge("finished"), " run often enough\u2003", badge("retired"), " triggered, or out of reach"),
		svg("svg", { viewBox: `0 0 1040 ${bottom + 22}`, role: "img", "aria-label": "Target states over time" },
			timeAxis(x, 0, bottom), rows.map(row)),
		rows.length < targets.length && html("p", {}, faint(`The first ${rows.length} of ${targets.length} targets.`))];
}

// The table of techniques

const TECHNIQUE_KINDS = { stages: "Stage", feedbacks: "Feedback", schedulers: "Scheduler" };
const techniqueKinds = Object.keys(TECHNIQUE_KINDS).filter(kind => result[kind]?.length);

function techniqueRows(kind) {
	const total = result[kind].reduce((sum, row) => sum + row.seconds, 0);
	const line = (tag, name, figures) => html("tr", {}, html(tag, {}, name),
		figures.map(figure => html(tag, { class: "number" }, figure)));
	return html("tbody", {}, line("th", TECHNIQUE_KINDS[kind], ["Runs", "Time", "Share of time", "Finds"]),
		result[kind].map(row => line("td", row.executions ? row.name : faint(row.name), [number(row.executions),
			duration(row.seconds), `${Math.round(100 * row.seconds / (total || 1))}%`, number(row.finds)])));
}

const techniques = () => [html("div", { class: "scroll" }, html("table", {}, techniqueKinds.map(techniqueRows))),
	html("p", {}, faint("A find is an input that was kept in the corpus. Shares add up within each kind."))];

// The table of findings

const COLUMNS = [
	{ name: "Verdict", key: row => VERDICTS.indexOf(row.verdict), cell: row => badge(row.verdict) },
	{ name: "Place", key: place, cell: row => link(row.target, place(row) || row.target.id) },
	{ name: "Function", key: row => row.target.function ?? "" },
	{ name: "Tool", key: row => row.tool ?? "" },
	{ name: "Message", key: row => row.message ?? row.rule ?? "" },
	{ name: "What to do", key: row => adviceOf(row, row.target) },
	{ name: "Score", key: row => row.target.score, numeric: true },
	{ name: "Runs", key: row => row.target.hits ?? 0, numeric: true },
];

function rowsOf(target) {
	const whole = { tool: target.tools.join(", ") || "report", message: target.kind, file: target.file, line: target.line };
	return (target.findings.length ? target.findings : [whole])
		.map(finding => ({ verdict: verdictOf(finding, target), ...finding, target }));
}

function table() {
	const cell = (row, column) => column.numeric ? html("td", { class: "number" }, number(column.key(row))) :
		html("td", {}, (column.cell ?? column.key)(row));
	const rows = targets.flatMap(rowsOf).map(row => ({ row, element: html("tr", {}, COLUMNS.map(c => cell(row, c))) }));
	const body = html("tbody", {}, rows.map(each => each.element));
	const collator = new Intl.Collator("en", { numeric: true });
	const compare = (a, b) => typeof a === "number" ? a - b : collator.compare(a, b);
	const heads = COLUMNS.map(column => html("th", column.numeric ? { class: "number" } : {}, html("button", {}, column.name)));
	const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the findings" });

	heads.forEach((head, index) => head.addEventListener("click", () => {
		const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1, { key } = COLUMNS[index];
		heads.forEach(other => other.removeAttribute("aria-sort"));
		head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
		rows.sort((a, b) => sign * compare(key(a.row), key(b.row))).forEach(each => body.append(each.element));
	}));
	filter.addEventListener("input", () => rows.forEach(({ element }) => {
		element.hidden = !element.textContent.toLowerCase().includes(filter.value.toLowerCase());
	}));
	return [rows.length > MAX_CARDS && filter,
		html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, heads)), body))];
}

// The page

const hasHistory = jobs.some(job => job.samples.length);
document.title = visible(`ebfuzz: ${headline()}`);
fill(document.querySelector("main"), {}, [
	verdicts(),
	cards,
	result.crash_groups?.length && section("crashes", "Other crashes", result.crash_groups.map(otherCrash)),
	hasHistory && section("progress", "Progress", html("div", { class: "plots" }, plot("score", "State score", "mean of targets"),
		plot("edges", "Coverage", "blocks"), plot("runs_per_second", "Speed", "runs a second")),
		jobs.length > 1 && html("p", {}, faint(`A line for each of ${jobs.length} jobs.`))),
	hasHistory && section("schedule", "Target scheduling", timeline()),
	section("findings", "Findings", table()),
	techniqueKinds.length && section("techniques", "Techniques", techniques()),
	html("footer", { class: "faint" }, `Written by ebfuzz ${data.version}. This file loads nothing.`),
]);
featured.forEach((target, index) => { cardOf(target).open = index === 0 || isTriggered(target); });
