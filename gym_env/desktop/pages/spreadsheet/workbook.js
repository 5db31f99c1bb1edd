// The open sheet, its selection, the history of changes and the clipboard.
import { moveBlock, put, repeatBlock } from "./edits.js";
import { cellText } from "./formulas.js";
import { blockOf, cellName, minus, onSheet, placeRows, plus } from "./references.js";

export const sheet = () => state.sheets[ui.sheet];
export const selection = () => blockOf(ui.anchor, ui.corner);
export const selectedNames = () => placeRows(selection()).flat().map(cellName);
const snapshot = () => structuredClone({ sheets: state.sheets, view: { sheet: ui.sheet, anchor: ui.anchor, corner: ui.corner } });

export function forgetCut() {
  if (ui.copied) Object.assign(ui.copied, { isCut: false, isMarked: false });
}

export function change(edit) {
  const before = snapshot();
  edit(sheet());
  if (JSON.stringify(before.sheets) === JSON.stringify(state.sheets)) return;
  ui.undo.push(before);
  ui.redo = [];
  forgetCut();
}

function travel(from, to) {
  if (!from.length) return;
  to.push(snapshot());
  const { sheets, view } = from.pop();
  state.sheets = sheets;
  Object.assign(ui, view);
  forgetCut();
}

export const undo = () => travel(ui.undo, ui.redo);
export const redo = () => travel(ui.redo, ui.undo);

// Other programs get the values, with tabs between them.
export function copy(event) {
  const rows = placeRows(selection()).map((row) => row.map((place) => cellText(sheet().cells, cellName(place))));
  const text = rows.map((row) => row.join("\t")).join("\n") || "\n";
  ui.copied = { text, id: ui.sheet, source: structuredClone(sheet()), block: selection(), isCut: event.type === "cut", isMarked: true };
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
}

export function paste(text, { valuesOnly = false } = {}) {
  if (!text) return;
  const own = !valuesOnly && text === ui.copied?.text && ui.copied;
  const rows = text.replace(/\r?\n$/, "").split(/\r?\n/).map((line) => line.split("\t"));
  const size = own ? plus(minus(own.block[1], own.block[0]), [1, 1]) : [Math.max(...rows.map((row) => row.length)), rows.length];
  const [first, last] = selection();
  // A selection that holds the copy several times over gets it that often.
  const times = (axis) => (own.isCut ? 1 : Math.max(1, Math.floor((last[axis] - first[axis] + 1) / size[axis])));
  const target = [first, first.map((at, axis) => at + size[axis] * times(axis) - 1)];
  if (!onSheet(target[1])) return void (ui.toast = "That does not fit on the sheet.");
  change((current) => {
    if (own.isCut) {
      moveBlock(state.sheets[own.id], own.block, current, first);
      Object.assign(own, { id: ui.sheet, source: structuredClone(current), block: target });
    } else if (own) repeatBlock(own.source, own.block, current, target);
    else placeRows(target).forEach((row, y) => row.forEach((place, x) => put(current.cells, cellName(place), rows[y % size[1]][x % size[0]]?.trim())));
  });
  [ui.anchor, ui.corner] = target;
}
