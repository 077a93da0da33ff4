"use strict";
// Recorded text reaches the page only as text nodes, never as markup. Only the rows in sight are drawn.

const ROW_HEIGHT = 26;
const DEEPEST_INDENT = 16;
const SIGNS = { error: "✗", declined: "⊘" };
const STATUSES = { ok: "ok", error: "failed", declined: "declined", unknown: "no status" };

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
let trace, byAlias, listed, finding, marked, cursor, shown, addressing;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

function button(className, action, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick: action });
}

function withMasks(text) {
  return text.split(/(\[REDACTED(?::\d+)?\])/).map((part, at) => (at % 2 ? element("mark", "", part) : part));
}

function openTrace(number, alias) {
  trace = data.traces[number];
  byAlias = new Map();
  const ancestors = [];
  trace.rows.forEach((row, place) => {
    Object.assign(row, { place, parent: ancestors[row.depth - 1], folded: false });
    if (row.parent) row.parent.branches = true;
    ancestors[row.depth] = row;
    byAlias.set(row.alias, row);
  });
  for (const each of [...trace.findings, ...trace.verdicts]) {
    if (each.level !== "unverifiable") for (const name of each.operations) byAlias.get(name).flag ??= each.level;
  }
  document.title = $("title").textContent = trace.name || trace.alias;
  $("traces").selectedIndex = number;
  $("facts").textContent = trace.facts.join(" · ");
  cursor = byAlias.get(alias) ?? trace.rows[0];
  openTab("findings");
  clearFilter();
  choose(byAlias.has(alias) ? undefined : trace.findings[0]);
}

function item(each) {
  const words = [each.rules && element("span", "rules", each.rules), element("span", "", each.title, " ", element("span", "gist", each.where))];
  const badge = each.level && element("span", `badge ${each.level}`, each.level);
  const toggle = () => choose(each === finding ? undefined : each);
  return (each.button = button("finding", toggle, badge, words, element("span", "muted", each.cost)));
}

function findingsPart() {
  const warnings = element("ul", "muted", data.warnings.map((each) => element("li", "", each)));
  const none = data.warnings.length ? "No findings in what could be checked: see the warnings." : "No findings.";
  return [
    trace.findings.length ? trace.findings.map(item) : element("p", "", none),
    trace.verdicts.length ? [element("h2", "", "Policy"), ...trace.verdicts.map(item)] : [],
    data.warnings.length ? element("details", "", element("summary", "", `Warnings (${data.warnings.length})`), warnings) : [],
  ];
}

function costPart() {
  const rest = trace.moreSources ? element("p", "muted", `and ${trace.moreSources.toLocaleString()} cheaper sources`) : [];
  return [element("p", "", trace.costSummary.join(" ")), trace.sources.map(item), rest];
}

function changesPart() {
  return trace.changes.length ? trace.changes.map(item) : [element("p", "", "No call shows a change to a file.")];
}

function openTab(name) {
  const tabs = {
    findings: [`Findings (${trace.findings.length})`, [...trace.findings, ...trace.verdicts], findingsPart],
    cost: ["Cost", trace.sources, costPart],
    changes: [`Changes (${trace.changes.length})`, trace.changes, changesPart],
  };
  const buttons = Object.entries(tabs).map(([each, [label]]) =>
    Object.assign(button("", () => (openTab(each), choose(undefined)), label), { id: `tab-${each}`, ariaPressed: each === name }),
  );
  listed = tabs[name][1];
  $("findings").replaceChildren(element("div", "tabs", buttons));
  for (const part of tabs[name][2]().flat()) $("findings").append(part);
}

function choose(chosen) {
  finding = chosen;
  marked = new Set(chosen?.operations);
  for (const each of listed) each.button.setAttribute("aria-pressed", each === chosen);
  chosen?.button.scrollIntoView({ block: "nearest" });
  jump(byAlias.get(chosen?.operations[0]) ?? cursor);
}

// The tree

function clearFilter() {
  $("filter").value = "";
  $("failed").checked = $("flagged").checked = false;
}

function matcher() {
  const words = $("filter").value.trim().toLowerCase();
  const [failed, flagged] = [$("failed").checked, $("flagged").checked];
  if (!words && !failed && !flagged) return undefined;
  const says = (row) => {
    row.words ??= [row.type, row.name, Object.values(row.sections)].flat(4).join("\n").toLowerCase();
    return /^op-\d+$/.test(words) ? row.alias === words : row.words.includes(words);
  };
  return (row) => (!failed || row.status === "error") && (!flagged || row.flag) && (!words || says(row));
}

function arrange() {
  const matches = matcher();
  const found = matches ? trace.rows.filter(matches) : [];
  const kept = new Set();
  for (let row of found) for (; row && !kept.has(row); row = row.parent) kept.add(row);
  shown = trace.rows.filter((row) => {
    row.covered = row.parent && (row.parent.folded || row.parent.covered);
    return !row.covered && (!matches || kept.has(row));
  });
  $("count").textContent = matches ? `${found.length.toLocaleString()} of ${trace.rows.length.toLocaleString()} match` : "";
  $("rows").style.height = `${shown.length * ROW_HEIGHT}px`;
  draw();
}

function draw() {
  const first = Math.max(0, Math.floor($("tree").scrollTop / ROW_HEIGHT) - 10);
  const rows = shown.slice(first, first + Math.ceil($("tree").clientHeight / ROW_HEIGHT) + 20);
  $("rows").replaceChildren(...rows.map((row, at) => drawRow(row, first + at)));
}

function drawRow(row, at) {
  const twisty = element("span", "twisty", row.branches && (row.folded ? "▸" : "▾"));
  twisty.style.marginLeft = `${14 * Math.min(row.depth, DEEPEST_INDENT)}px`;
  const sign = SIGNS[row.status] && element("span", `sign ${row.status}`, SIGNS[row.status]);
  const name = row.name !== row.type && element("span", "", row.name);
  const bar = row.bar && element("div", `bar ${row.status}`);
  if (bar) Object.assign(bar.style, { left: `${row.bar[0]}%`, width: `${row.bar[1] - row.bar[0]}%` });
  const drawn = element("div", marked.has(row.alias) ? "row marked" : "row", [
    element("span", `flag ${row.flag ?? ""}`, row.flag && "●"),
    element("span", "alias", row.alias),
    element("span", "label", twisty, element("span", "kind", row.type), name, sign, element("span", "gist", row.gist)),
    element("span", "number tokens", row.tokens),
    element("div", "track", bar),
    element("span", "number", row.took),
  ]);
  Object.assign(drawn, { id: `row-${row.alias}`, role: "treeitem", ariaLevel: row.depth + 1, ariaSelected: row === cursor });
  if (row.branches) drawn.ariaExpanded = !row.folded;
  drawn.dataset.type = row.type;
  drawn.style.top = `${at * ROW_HEIGHT}px`;
  drawn.onclick = (event) => (event.target === twisty && row.branches ? fold(row, !row.folded) : select(row));
  return drawn;
}

function fold(row, folded) {
  row.folded = folded;
  arrange();
  select(row);
}

function foldAll(folded) {
  for (const row of trace.rows) row.folded = folded && row.branches;
  while (folded && cursor?.parent) cursor = cursor.parent;
  arrange();
  select(cursor);
}

function refilter() {
  for (const row of trace.rows) row.folded = false;
  $("tree").scrollTop = 0;
  arrange();
}

/** Shows a row whatever hides it, in the middle of the tree. */
function jump(row) {
  for (let above = row?.parent; above; above = above.parent) above.folded = false;
  if (row && !(matcher() ?? Boolean)(row)) clearFilter();
  arrange();
  $("tree").scrollTop = (shown.indexOf(row) + 0.5) * ROW_HEIGHT - $("tree").clientHeight / 2;
  select(row);
}

function select(row) {
  cursor = row;
  const [tree, top] = [$("tree"), shown.indexOf(row) * ROW_HEIGHT];
  tree.scrollTop = Math.min(top, Math.max(tree.scrollTop, top + ROW_HEIGHT - tree.clientHeight));
  draw();
  $("detail").replaceChildren(...(finding ? [explain(finding)] : []), ...(row ? describe(row) : []));
  $("detail").scrollTop = 0;
  if (row) tree.setAttribute("aria-activedescendant", `row-${row.alias}`);
  clearTimeout(addressing); // browsers limit how often the address may change
  if (row) addressing = setTimeout(() => history.replaceState(null, "", `#${trace.alias}:${row.alias}`), 300);
}

// The detail pane

function diffOf(text) {
  const signs = { "+": "added", "-": "removed" };
  return element("pre", "", text.split(/(?<=\n)/).map((row) => element("span", signs[row[0]], withMasks(row))));
}

function explain({ level, title, notes, operations, diffs }) {
  const said = Object.entries(notes ?? {}).flatMap(([label, text]) => [element("dt", "", label), element("dd", "", text)]);
  for (const [alias, text] of diffs ?? []) if (alias === cursor?.alias) said.push(element("dd", "", diffOf(text)));
  const place = operations.indexOf(cursor?.alias) + 1;
  const steps = element("div", "steps", [
    button("", () => stepInFinding(-1), "Previous"),
    button("", () => stepInFinding(1), "Next"),
    element("span", "muted", place ? `${place} of ${operations.length}` : `${operations.length} in all`),
  ]);
  return element("div", `explained ${level ?? "low"}`, element("strong", "", title), element("dl", "", said), operations.length && steps);
}

function describe(row) {
  const sections = Object.entries(row.sections).map(([label, fields]) => {
    const members = fields.flatMap(([key, text]) => [
      key && element("dt", "", key),
      element("dd", "", element("pre", "", withMasks(text))),
    ]);
    const section = element("details", "", element("summary", "", label), element("dl", "", members));
    section.open = label !== "Metadata";
    return section;
  });
  const status = element("span", `badge ${row.status}`, STATUSES[row.status]);
  return [
    element("h2", "", `${row.alias} · ${row.type} · ${row.name}`),
    element("p", "muted", status, " ", row.facts.join(" · ")),
    ...(sections.length ? sections : [element("p", "muted", "No content was recorded.")]),
  ];
}

// Keys

function next(members, current, step) {
  const at = members.indexOf(current);
  return members.at(at < 0 ? Math.min(step, 0) : (at + step) % members.length);
}

function stepInFinding(step) {
  if (marked.size) jump(byAlias.get(next(finding.operations, cursor.alias, step)));
}

function stepToError(step) {
  jump(next(trace.rows.filter((row) => row.status === "error" || row === cursor), cursor, step));
}

function move(step) {
  if (shown.length) select(shown[Math.max(0, Math.min(shown.indexOf(cursor) + step, shown.length - 1))]);
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  g: () => move(-Infinity),
  G: () => move(Infinity),
  h: () => (cursor.branches && !cursor.folded ? fold(cursor, true) : select(cursor.parent ?? cursor)),
  l: () => (cursor.folded ? fold(cursor, false) : move(1)),
  "]": () => choose(next(listed, finding, 1)),
  "[": () => choose(next(listed, finding, -1)),
  "}": () => stepInFinding(1),
  "{": () => stepInFinding(-1),
  f: () => $("tab-findings").click(),
  $: () => $("tab-cost").click(),
  C: () => $("tab-changes").click(),
  e: () => stepToError(1),
  E: () => stepToError(-1),
  "/": () => $("filter").select(),
  Escape: () => choose(undefined),
};
const ARROWS = { ArrowDown: "j", ArrowUp: "k", ArrowLeft: "h", ArrowRight: "l", Home: "g", End: "G" };

document.onkeydown = (event) => {
  if (event.target === $("filter") && ["Enter", "Escape"].includes(event.key)) return $("tree").focus();
  const typing = [$("filter"), $("traces")].includes(event.target);
  const shortcut = event.metaKey || (event.ctrlKey && !event.altKey); // AltGr, which types brackets, reads as both
  const action = KEYS[(event.target !== $("detail") && !event.altKey && ARROWS[event.key]) || event.key];
  if (typing || shortcut || !action || !cursor) return;
  event.preventDefault();
  action();
};

function openAddressed() {
  const [traceAlias, alias] = location.hash.slice(1).split(":");
  const named = data.traces.findIndex((each) => each.alias === traceAlias);
  const worst = ["high", "medium", "low"].map((level) => data.traces.findIndex((each) => each.findings[0]?.level === level));
  openTrace([named, ...worst, 0].find((number) => number >= 0), alias);
}

for (const { alias, name, findings } of data.traces) {
  const worst = findings.length && `${findings[0].level}: ${findings[0].title}`;
  $("traces").append(element("option", "", [alias, name.slice(0, 40), worst].filter(Boolean).join(" · ")));
}
$("traces").hidden = data.traces.length < 2;
$("traces").onchange = () => openTrace($("traces").selectedIndex);
$("level").textContent = `${data.notice} Equal values have equal numbers.`;
$("generator").textContent = `Made by ${data.generator}. Prices are estimates, and long pauses are drawn short.`;
$("filter").oninput = $("failed").onchange = $("flagged").onchange = refilter;
$("fold").onclick = () => foldAll(true);
$("unfold").onclick = () => foldAll(false);
$("tree").onscroll = window.onresize = draw;
window.onhashchange = openAddressed;
$("app").hidden = false;
openAddressed();
