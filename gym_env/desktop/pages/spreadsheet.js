import { continueBlock, put, repeatBlock, sortBlock, splice, tableAround, textAt } from "./spreadsheet/edits.js";
import { asResult, cellText, cellValue } from "./spreadsheet/formulas.js";
import { REFERENCE, SIZE, between, blockName, blockOf, cellName, cellPlace, holds, onSheet, plus, referredBlock } from "./spreadsheet/references.js";
import { change, copy, forgetCut, paste, redo, selectedNames, selection, sheet, undo } from "./spreadsheet/workbook.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LAST = plus(SIZE, [-1, -1]);
const clamp = (place) => place.map((at, axis) => Math.max(0, Math.min(LAST[axis], at)));

function keepTyped() {
  if (ui.editing) change(({ cells }) => put(cells, cellName(ui.anchor), ui.editing.text.trim()));
  ui.editing = null;
}

function commit() {
  keepTyped();
  if (document.activeElement.matches(".formula input")) document.activeElement.blur();
}

function chooseBlock(anchor, corner) {
  commit();
  Object.assign(ui, { anchor, corner, tabbedFrom: null });
}

function choose(place, extend = false) {
  chooseBlock(extend ? ui.anchor : clamp(place), clamp(place));
  kit.afterDraw(() => document.querySelector(`[aria-label="${cellName(ui.corner)}"]`).scrollIntoView({ block: "nearest" }));
}

// Enter after a run of Tabs returns to the column where the run began.
function advance({ key, shiftKey }) {
  const [column, row] = ui.anchor;
  const start = ui.tabbedFrom ?? column;
  const step = shiftKey ? -1 : 1;
  choose(key === "Tab" ? [column + step, row] : [start, row + step]);
  ui.tabbedFrom = key === "Tab" ? start : null;
}

// The end of this run of filled cells, or else the start of the next.
function edgeFrom(start, offset) {
  const inRun = textAt(sheet(), start) && textAt(sheet(), plus(start, offset));
  let place = plus(start, offset);
  while (onSheet(place) && (inRun ? textAt(sheet(), plus(place, offset)) : !textAt(sheet(), place))) place = plus(place, offset);
  return place;
}

function step({ key, shiftKey, ctrlKey }) {
  choose((ctrlKey ? edgeFrom : plus)(shiftKey ? ui.corner : ui.anchor, STEPS[key]), shiftKey);
}

// Where a formula wants an operand, a click or an arrow key writes a reference, and the next one replaces it.
// Gives what is being pointed at, or nothing if this is no such moment.
function pointing() {
  const [{ editing }, box] = [ui, document.activeElement];
  if (!editing?.text.startsWith("=") || !box.matches("input")) return null;
  const [before, after] = [editing.text.slice(0, box.selectionStart), editing.text.slice(box.selectionEnd)];
  if (editing.pointed?.written === before) return editing.pointed;
  return /[-=+*/^&(,;:<>]\s*$/.test(before) && before.split('"').length % 2 ? { before, after, anchor: ui.anchor, corner: ui.anchor } : null;
}

function point(pointed, anchor, corner) {
  const written = pointed.before + blockName(blockOf(anchor, corner));
  Object.assign(ui.editing, { text: written + pointed.after, pointed: { ...pointed, anchor, corner, written } });
  kit.afterDraw(() => document.activeElement.setSelectionRange(written.length, written.length));
}

function editingKey(event) {
  const pointed = pointing();
  if (event.key === "Escape") {
    ui.editing = null;
    event.target.blur();
  } else if (event.key === "Enter" || event.key === "Tab") advance(event);
  else if (!(event.key in STEPS && ui.editing?.typedOver)) return;
  else if (pointed) {
    const place = clamp(plus(pointed.corner, STEPS[event.key]));
    point(pointed, event.shiftKey ? pointed.anchor : place, place);
  } else step(event);
  event.preventDefault();
}

function toggleBold() {
  const names = selectedNames();
  change(({ bold }) => {
    const on = !names.every((name) => bold[name]);
    for (const name of names) put(bold, name, on);
  });
}

// One row or one whole column stands for the table that it is in.
function sortRows(direction) {
  const [first, last] = selection();
  const standsForTable = first[1] === last[1] || (first[0] === last[0] && last[1] - first[1] === LAST[1]);
  change((current) => sortBlock(current, standsForTable ? tableAround(current, ui.anchor) : [first, last], ui.anchor[0], direction));
}

// Inserts (1) or deletes (-1) as many rows or columns as are selected.
const spliceLines = (axis, sign) => () => {
  const [first, last] = selection().map((place) => place[axis]);
  change((current) => splice(current, axis, first, sign * (last - first + 1)) || (ui.toast = "That would push cells off the sheet."));
};

function fillDown() {
  const [[left, top], [right, bottom]] = selection();
  const from = top === bottom ? Math.max(0, top - 1) : top;
  change((current) => repeatBlock(structuredClone(current), [[left, from], [right, from]], current, [[left, from], [right, bottom]]));
}

function fill(target) {
  change((current) => continueBlock(current, selection(), target));
  [ui.anchor, ui.corner, ui.filling] = [...target, null];
}

const clear = () => change(({ cells }) => selectedNames().forEach((name) => delete cells[name]));
const editActive = () => (ui.editing = { text: textAt(sheet(), ui.anchor) });
const chooseAll = () => chooseBlock([0, 0], LAST);
const SHORTCUTS = {
  a: chooseAll,
  b: toggleBold,
  d: fillDown,
  y: redo,
  z: ({ shiftKey }) => (shiftKey ? redo() : undo()),
  home: ({ shiftKey }) => choose([0, 0], shiftKey),
  end: ({ shiftKey }) => choose(blockOf([0, 0], ...Object.keys(sheet().cells).map(cellPlace))[1], shiftKey),
};

function keydown(event) {
  const { key, ctrlKey, shiftKey } = event;
  ui.pastesValues = shiftKey && key.toLowerCase() === "v";
  if (key in STEPS) step(event);
  else if (ctrlKey && key.toLowerCase() in SHORTCUTS) SHORTCUTS[key.toLowerCase()](event);
  else if (ctrlKey) return;
  else if (key === "Enter" || key === "Tab") advance(event);
  else if (key === "Home") choose([0, ui.anchor[1]], shiftKey);
  else if (key === "Delete" || key === "Backspace") clear();
  else if (key === "Escape") forgetCut();
  else if (key === "F2") editActive();
  else if ([...key].length === 1 && !event.altKey) ui.editing = { text: key, typedOver: true };
  else return;
  event.preventDefault();
}

// Calls `reach` with each cell that a drag comes to. The headings count as the cells at the sheet's edge.
function dragOver(start, reach, drop) {
  const move = ({ x, y }) => {
    const name = document.elementFromPoint(x, y)?.closest("[data-cell]")?.dataset.cell;
    if (name) reach(cellPlace(name));
  };
  kit.drag(start, { move, drop });
}

// `span` widens two places to what is selected: for a heading, whole rows or columns.
function press(event, place, span = (...places) => places) {
  if (event.target.matches("input, .handle")) return;
  if (event.button === 2 && span(place, place).every((end) => holds(selection(), end))) return commit();
  const pointed = event.button === 0 && pointing();
  const anchor = event.shiftKey ? (pointed || ui).anchor : place;
  const reach = (corner) => (pointed ? point(pointed, ...span(anchor, corner)) : chooseBlock(...span(anchor, corner)));
  reach(place);
  dragOver(event, reach);
}

function fillHandle() {
  const block = selection();
  const reach = (place) => {
    const beyond = (axis) => Math.max(block[0][axis] - place[axis], place[axis] - block[1][axis]);
    const axis = beyond(0) > beyond(1) ? 0 : 1;
    ui.filling = blockOf(...block, block[0].with(axis, place[axis]));
  };
  const ondblclick = (event) => {
    event.stopPropagation();
    fill([block[0], block[1].with(1, tableAround(sheet(), block[1])[1][1])]);
  };
  return h(".handle", { "aria-label": "Fill handle", ondblclick, onpointerdown: (start) => dragOver(start, reach, () => fill(ui.filling ?? block)) });
}

const MENU = Object.entries({
  Cut: () => document.execCommand("cut"),
  Copy: () => document.execCommand("copy"),
  Paste: () => (ui.copied ? paste(ui.copied.text) : (ui.toast = "Press Ctrl+V to paste from another program.")),
  "Paste values only": () => paste(ui.copied?.text, { valuesOnly: true }),
  Clear: clear,
  "Insert row above": spliceLines(1, 1),
  "Insert column left": spliceLines(0, 1),
  "Delete row": spliceLines(1, -1),
  "Delete column": spliceLines(0, -1),
}).map(([label, act]) => ({ label, act }));

function grid() {
  const { cells, bold } = sheet();
  const [block, known, { editing, copied }] = [selection(), new Map(), ui];
  const pointed = editing?.pointed && blockOf(editing.pointed.anchor, editing.pointed.corner);
  const marked = pointed ?? ui.filling ?? (copied?.isMarked && copied.id === ui.sheet && copied.block);
  const [activeName, cornerName, isRange] = [cellName(ui.anchor), cellName(block[1]), blockName(block).includes(":")];
  const cell = (place) => {
    const name = cellName(place);
    const [active, cornered] = [name === activeName, name === cornerName && !editing];
    const number = name in cells && typeof cellValue(cells, name, known) === "number";
    const classes = { active, cornered, number, bold: bold[name], chosen: isRange && holds(block, place), marked: marked && holds(marked, place) };
    const editor = active && editing && !editing.inBar && input("", editing, "text", { mount: focusNow, onkeydown: editingKey });
    const ondblclick = () => ui.editing || editActive();
    return h(".cell", { "aria-label": name, "data-cell": name, classes, onpointerdown: (event) => press(event, place), ondblclick },
      editor || (active && editing ? editing.text : name in cells && cellText(cells, name, known)),
      cornered && fillHandle());
  };
  const head = (selector, label, place, across, text) => {
    const onpointerdown = (event) => press(event, place, (anchor, corner) => [anchor.with(across, 0), corner.with(across, LAST[across])]);
    return h(selector, { "aria-label": label, "data-cell": cellName(place), onpointerdown }, text);
  };
  const columns = between(0, LAST[0]);
  const columnHead = (x) => head(".head.top", `Column ${cellName([x, 0])[0]}`, [x, 0], 1, cellName([x, 0])[0]);
  // While a formula is being pointed together, its field keeps the focus.
  const onmousedown = editing && ((event) => event.target.matches("input") || event.preventDefault());
  return h(".cells", { onmousedown, oncontextmenu: (event) => event.target.matches("input") || openMenu(event, MENU) },
    h(".head.top", { onpointerdown: chooseAll }),
    columns.map(columnHead),
    between(0, LAST[1]).map((y) => [head(".head", `Row ${y + 1}`, [0, y], 0, y + 1), columns.map((x) => cell([x, y]))]));
}

function nameBox() {
  const onfocus = ({ target }) => {
    keepTyped();
    target.select();
  };
  const onkeydown = ({ key, target }) => {
    const typed = target.value.trim();
    if (key === "Enter" && typed.match(REFERENCE)?.[0] === typed && referredBlock(typed).every(onSheet)) {
      choose(referredBlock(typed)[0]);
      ui.corner = referredBlock(typed)[1];
    } else if (key === "Enter") ui.toast = `"${typed}" is not a range on this sheet.`;
    else if (key === "Escape") target.blur();
  };
  const onmousedown = (event) => event.target === document.activeElement || (event.preventDefault(), event.target.focus());
  const value = ui.goingTo ?? blockName(selection());
  return input("Name box", ui, "goingTo", { tag: "input.name", placeholder: "", value, onfocus, onkeydown, onmousedown, onblur: () => (ui.goingTo = null) });
}

function tabs() {
  const open = (id) => (chooseBlock([0, 0], [0, 0]), (ui.sheet = id));
  const isTaken = (name, id) => itemsOf(state.sheets).some((other) => other.id !== id && other.name.toLowerCase() === name.toLowerCase());
  const add = () => {
    commit();
    let number = Object.keys(state.sheets).length + 1;
    while (isTaken(`Sheet${number}`)) number++;
    change(() => open(kit.add(state.sheets, { name: `Sheet${number}`, cells: {}, bold: {} })));
  };
  const tab = ({ id, name }) => {
    const save = (text) => (isTaken(text, id) ? "Another sheet has that name." : change(() => (state.sheets[id].name = text)));
    const rename = () => (commit(), askText("Rename sheet", "Name", name, save));
    const oncontextmenu = (event) => openMenu(event, [{ label: "Rename", act: rename }]);
    return h(".tab", { classes: { on: id === ui.sheet }, onclick: () => open(id), ondblclick: rename, oncontextmenu }, name);
  };
  return h(".toolbar.tabs", iconButton("plus", "Add sheet", add), itemsOf(state.sheets).map(tab));
}

export default {
  ui: () => ({ sheet: Object.keys(state.sheets)[0], anchor: [0, 0], corner: [0, 0], undo: [], redo: [] }),
  keydown,
  copy,
  cut: copy,
  paste: (event) => paste(event.clipboardData.getData("text/plain").replaceAll("\r\n", "\n"), { valuesOnly: ui.pastesValues }),
  derive() {
    for (const each of Object.values(state.sheets)) {
      const formulas = Object.keys(each.cells).filter((name) => each.cells[name].startsWith("="));
      const resultsOn = (cells) => Object.fromEntries(formulas.map((name) => [name, asResult(cellValue(cells, name))]));
      each.results = resultsOn(each.cells);
      // A task's own sets of other values, which nothing shows. They tell a formula from one that only looks right.
      const others = Object.entries(each.other_inputs ?? {}).map(([key, inputs]) => [key, resultsOn({ ...each.cells, ...inputs })]);
      if (others.length) each.other_results = Object.fromEntries(others);
    }
  },
  view() {
    const tool = (act) => (event) => (commit(), act(), event.currentTarget.blur());
    const oninput = (event) => (ui.editing = { text: event.target.value, inBar: true });
    const value = ui.editing?.text ?? textAt(sheet(), ui.anchor);
    return shell({ name: "Spreadsheet", logo: "grid", tools: h("h2", state.title) },
      h(".toolbar",
        iconButton("reply", "Undo", tool(undo)),
        iconButton("forward", "Redo", tool(redo)),
        iconButton("bold", "Bold", tool(toggleBold), sheet().bold[cellName(ui.anchor)]),
        button("Sort ascending", tool(() => sortRows(1))),
        button("Sort descending", tool(() => sortRows(-1))),
        button("Fill down", tool(fillDown)),
        button("Delete row", tool(spliceLines(1, -1)))),
      h(".toolbar.formula", nameBox(), h("i.muted", "fx"), h("input", { "aria-label": "Formula", value, oninput, onkeydown: editingKey })),
      h(".scroll", { key: ui.sheet, style: "scroll-padding-top: 24px" }, grid()),
      tabs());
  },
};
