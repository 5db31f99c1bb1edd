import { between, cellName, cellPlace, cellValue, rangeRows, shiftFormula } from "./formulas.js";

const [COLUMNS, ROWS] = [10, 40];
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const sheet = () => state.sheets[ui.sheet];
const chosenRows = () => rangeRows(ui.anchor, ui.corner);
const clamp = ([column, row]) => [Math.max(0, Math.min(COLUMNS - 1, column)), Math.max(0, Math.min(ROWS - 1, row))];
const put = (table, name, value) => (value ? (table[name] = value) : delete table[name]);
const lastRow = () => Math.max(0, ...Object.keys(sheet().cells).map((name) => cellPlace(name)[1]));

function change(edit) {
  ui.undo.push([ui.sheet, structuredClone(sheet())]);
  edit(sheet());
}

function undo() {
  const [id, earlier] = ui.undo.pop() ?? [];
  if (id in state.sheets) Object.assign(state.sheets[(ui.sheet = id)], earlier, { name: state.sheets[id].name });
}

function commit() {
  if (ui.editing) change(({ cells }) => put(cells, cellName(ui.anchor), ui.editing.text.trim()));
  ui.editing = null;
  if (document.activeElement.matches(".formula input")) document.activeElement.blur();
}

function choose(place, extend = false) {
  commit();
  ui.corner = clamp(place);
  if (!extend) ui.anchor = ui.corner;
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

function step({ key, shiftKey }) {
  const [column, row] = shiftKey ? ui.corner : ui.anchor;
  choose([column + STEPS[key][0], row + STEPS[key][1]], shiftKey);
  ui.tabbedFrom = null;
}

function editingKey(event) {
  if (event.key === "Escape") {
    ui.editing = null;
    event.target.blur();
  } else if (event.key === "Enter" || event.key === "Tab") advance(event);
  else if (event.key in STEPS && ui.editing?.typedOver) step(event);
  else return;
  event.preventDefault();
}

function toggleBold() {
  const names = chosenRows().flat();
  change(({ bold }) => {
    const on = !names.every((name) => bold[name]);
    for (const name of names) put(bold, name, on);
  });
}

// Rewrites the sheet so that row `index` holds what row `sources[index]` held.
function rearrangeRows(sources) {
  change((current) => {
    const before = structuredClone(current);
    sources.forEach((source, row) => {
      for (const column of between(0, COLUMNS - 1)) {
        const [from, to] = [cellName([column, source]), cellName([column, row])];
        put(current.cells, to, shiftFormula(before.cells[from] ?? "", 0, row - source));
        put(current.bold, to, before.bold[from]);
      }
    });
  });
}

function sortRows(direction) {
  const key = (row) => cellValue(sheet().cells, cellName([ui.anchor[0], row]));
  const order = (a, b) => (key(a) === "") - (key(b) === "") || direction * ((key(a) > key(b)) - (key(a) < key(b)));
  rearrangeRows([0, ...between(1, Math.max(1, lastRow())).sort(order)]);
}

function deleteRows() {
  const gone = between(ui.anchor[1], ui.corner[1]);
  rearrangeRows([...between(0, ROWS - 1).filter((row) => !gone.includes(row)), ...gone.map(() => ROWS)]);
}

function copyInto(cells, text, from, to) {
  const [[x0, y0], [x1, y1]] = [cellPlace(from), cellPlace(to)];
  if (x1 < COLUMNS && y1 < ROWS) put(cells, to, shiftFormula(text ?? "", x1 - x0, y1 - y0));
}

function fillDown() {
  const [first, ...rest] = chosenRows();
  change(({ cells }) => rest.forEach((row) => row.forEach((name, index) => copyInto(cells, cells[first[index]], first[index], name))));
}

function paste() {
  if (!ui.copied) return;
  const { rows, cells: source } = ui.copied;
  const [column, row] = cellPlace(chosenRows()[0][0]);
  const targets = rows.flat().length > 1 ? rangeRows([column, row], [column + rows[0].length - 1, row + rows.length - 1]) : chosenRows();
  const origin = (x, y) => rows[y % rows.length][x % rows[0].length];
  change(({ cells }) => targets.forEach((names, y) => names.forEach((name, x) => copyInto(cells, source[origin(x, y)], origin(x, y), name))));
}

const clear = () => change(({ cells }) => chosenRows().flat().forEach((name) => delete cells[name]));
const copy = () => (ui.copied = { rows: chosenRows(), cells: { ...sheet().cells } });
const editActive = () => (ui.editing = { text: sheet().cells[cellName(ui.anchor)] ?? "" });
const chooseBlock = (anchor, corner) => (commit(), Object.assign(ui, { anchor, corner, tabbedFrom: null }));
const chooseAll = () => chooseBlock([0, 0], [COLUMNS - 1, ROWS - 1]);
const SHORTCUTS = { a: chooseAll, b: toggleBold, c: copy, d: fillDown, v: paste, x: () => (copy(), clear()), z: undo, home: () => choose([0, 0]) };

function keydown(event) {
  const { key, ctrlKey } = event;
  if (ctrlKey) SHORTCUTS[key.toLowerCase()]?.();
  else if (key in STEPS) step(event);
  else if (key === "Enter" || key === "Tab") advance(event);
  else if (key === "Delete" || key === "Backspace") clear();
  else if (key === "F2") editActive();
  else if ([...key].length === 1 && !event.altKey) ui.editing = { text: key, typedOver: true };
  else return;
  event.preventDefault();
}

function press(event, place) {
  if (event.target.matches("input") || (event.button === 2 && chosenRows().flat().includes(cellName(place)))) return;
  choose(place, event.shiftKey);
  ui.tabbedFrom = null;
  const move = ({ x, y }) => {
    const name = document.elementFromPoint(x, y)?.closest(".cell")?.ariaLabel;
    if (name) ui.corner = cellPlace(name);
  };
  kit.drag(event, { move });
}

function grid() {
  const { cells, bold } = sheet();
  const [chosen, known] = [new Set(chosenRows().flat()), new Map()];
  const cell = (place) => {
    const name = cellName(place);
    const [value, active] = [cellValue(cells, name, known), name === cellName(ui.anchor)];
    const classes = { active, bold: bold[name], number: typeof value === "number", chosen: chosen.size > 1 && chosen.has(name) };
    const editor = active && ui.editing && !ui.editing.inBar && input("", ui.editing, "text", { mount: focusNow, onkeydown: editingKey });
    const ondblclick = () => ui.editing || editActive();
    return h(".cell", { "aria-label": name, classes, onpointerdown: (event) => press(event, place), ondblclick },
      editor || (active && ui.editing ? ui.editing.text : value));
  };
  const columns = between(0, COLUMNS - 1);
  const columnHead = (x) => h(".head.top", { onpointerdown: () => chooseBlock([x, 0], [x, ROWS - 1]) }, cellName([x, 0])[0]);
  const rowHead = (y) => h(".head", { "aria-label": `Row ${y + 1}`, onpointerdown: () => chooseBlock([0, y], [COLUMNS - 1, y]) }, y + 1);
  const entries = Object.entries({ Copy: copy, Paste: paste, Clear: clear, "Delete row": deleteRows }).map(([label, act]) => ({ label, act }));
  return h(".cells", { oncontextmenu: (event) => openMenu(event, entries) },
    h(".head.top", { onpointerdown: chooseAll }),
    columns.map(columnHead),
    between(0, ROWS - 1).map((row) => [rowHead(row), columns.map((column) => cell([column, row]))]));
}

function tabs() {
  const open = (id) => (chooseBlock([0, 0], [0, 0]), (ui.sheet = id));
  const add = () => open(kit.add(state.sheets, { name: `Sheet${Object.keys(state.sheets).length + 1}`, cells: {}, bold: {} }));
  const tab = ({ id, name }) => {
    const rename = () => askText("Rename sheet", "Name", name, (text) => void (state.sheets[id].name = text));
    const oncontextmenu = (event) => openMenu(event, [{ label: "Rename", act: rename }]);
    return h(".tab", { classes: { on: id === ui.sheet }, onclick: () => open(id), ondblclick: rename, oncontextmenu }, name);
  };
  return h(".toolbar.tabs", iconButton("plus", "Add sheet", add), itemsOf(state.sheets).map(tab));
}

export default {
  ui: () => ({ sheet: Object.keys(state.sheets)[0], anchor: [0, 0], corner: [0, 0], undo: [] }),
  keydown,
  derive() {
    for (const each of Object.values(state.sheets)) {
      const formulas = Object.keys(each.cells).filter((name) => each.cells[name].startsWith("="));
      const resultsOn = (cells) => Object.fromEntries(formulas.map((name) => [name, cellValue(cells, name)]));
      each.results = resultsOn(each.cells);
      // A task's own sets of other values, which nothing shows. They tell a formula from one that only looks right.
      const others = Object.entries(each.other_inputs ?? {}).map(([key, inputs]) => [key, resultsOn({ ...each.cells, ...inputs })]);
      if (others.length) each.other_results = Object.fromEntries(others);
    }
  },
  view() {
    const name = cellName(ui.anchor);
    const tool = (act) => (event) => (commit(), act(), event.currentTarget.blur());
    const oninput = (event) => (ui.editing = { text: event.target.value, inBar: true });
    const value = ui.editing?.text ?? sheet().cells[name] ?? "";
    return shell({ name: "Spreadsheet", logo: "grid", tools: h("h2", state.title) },
      h(".toolbar",
        iconButton("reply", "Undo", tool(undo)),
        iconButton("bold", "Bold", tool(toggleBold), sheet().bold[name]),
        button("Sort ascending", tool(() => sortRows(1))),
        button("Sort descending", tool(() => sortRows(-1))),
        button("Fill down", tool(fillDown)),
        button("Delete row", tool(deleteRows))),
      h(".toolbar.formula", h("span.name", name), h("i.muted", "fx"), h("input", { "aria-label": "Formula", value, oninput, onkeydown: editingKey })),
      h(".scroll", { key: ui.sheet, style: "scroll-padding-top: 24px" }, grid()),
      tabs());
  },
};
