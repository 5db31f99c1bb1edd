// The edits that copy or move a sheet's cells, and keep its formulas right. An axis is 0 for columns and 1 for rows.
import { cellValue } from "./formulas.js";
import { SIZE, between, blockOf, cellName, cellPlace, holds, minus, onSheet, placeRows, plus, redirect, referredBlocks, shifted } from "./references.js";
import { compare, rounded } from "./values.js";

const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");
const CYCLES = [MONTHS, WEEKDAYS].flatMap((names) => [names, names.map((name) => name.slice(0, 3))]).concat([[..."월화수목금토일"]]);
const DAY = 86_400_000;

export const put = (table, name, value) => (value ? (table[name] = value) : delete table[name]);
export const textAt = (sheet, place) => sheet.cells[cellName(place)] ?? "";
const wrapped = (index, length) => ((index % length) + length) % length;

export function copyCell(source, from, sheet, to, text = shifted(textAt(source, from), minus(to, from))) {
  put(sheet.cells, cellName(to), text);
  put(sheet.bold, cellName(to), source.bold[cellName(from)]);
}

function redirectAll({ cells }, move) {
  for (const name in cells) cells[name] = redirect(cells[name], move);
}

// Inserts `count` rows or columns before `start`, or deletes that many if it is negative. False if there is no room.
export function splice(sheet, axis, start, count) {
  const movedTo = (at) => (at < start ? at : at < start - count ? null : at + count);
  if (Object.keys(sheet.cells).some((name) => movedTo(cellPlace(name)[axis]) >= SIZE[axis])) return false;
  for (const table of ["cells", "bold"]) {
    const entries = Object.entries(sheet[table]).flatMap(([name, value]) => {
      const at = movedTo(cellPlace(name)[axis]);
      return at === null || at >= SIZE[axis] ? [] : [[cellName(cellPlace(name).with(axis, at)), value]];
    });
    sheet[table] = Object.fromEntries(entries);
  }
  redirectAll(sheet, (places) => {
    const ends = places.map((place) => place[axis]);
    if (ends.every((at) => movedTo(at) === null)) return null;
    return places.map((place) => place.with(axis, movedTo(place[axis]) ?? (place[axis] === Math.min(...ends) ? start : start - 1)));
  });
  return true;
}

// Cut and paste: references follow the cells. None can lead to another sheet, so one that would becomes #REF!.
export function moveBlock(source, block, sheet, corner) {
  const offset = minus(corner, block[0]);
  const target = block.map((place) => plus(place, offset));
  const within = (area, places) => places.every((place) => holds(area, place));
  const followed = (places) => places.map((place) => plus(place, offset));
  const unlessCovered = (places) => (within(target, places) ? null : places);
  const onOneSheet = (places) => {
    if (within(block, places)) return followed(places);
    // A range stretches or shrinks when a whole edge of it moves along its length.
    const [axis, range] = [offset[0] ? 0 : 1, blockOf(...places)];
    const edgeMoves = (place) => !offset[1 - axis] && within(block, range.map((end) => end.with(axis, place[axis])));
    const stretched = places.map((place) => (edgeMoves(place) ? plus(place, offset) : place));
    return places.some(edgeMoves) && stretched[0][axis] <= stretched[1][axis] ? stretched : unlessCovered(places);
  };
  const before = structuredClone(source);
  const carried = source === sheet ? onOneSheet : (places) => (within(block, places) ? followed(places) : null);
  for (const place of placeRows(block).flat()) copyCell({ bold: {} }, place, source, place, "");
  redirectAll(sheet, source === sheet ? onOneSheet : unlessCovered);
  if (source !== sheet) redirectAll(source, (places) => (within(block, places) ? null : places));
  for (const place of placeRows(block).flat()) copyCell(before, place, sheet, plus(place, offset), redirect(textAt(before, place), carried));
}

// The filled cells that touch `place`, as a block.
export function tableAround(sheet, place) {
  const filled = Object.keys(sheet.cells).map(cellPlace);
  for (let block = [place, place]; ; ) {
    const grown = blockOf(...block, ...filled.filter((other) => holds([plus(block[0], [-1, -1]), plus(block[1], [1, 1])], other)));
    if (String(grown) === String(block)) return block;
    block = grown;
  }
}

// Sorts a block's rows by one column. Its heading and the totals under it stay where they are, and blanks go last.
export function sortBlock(sheet, [[left, top], [right, bottom]], column, direction) {
  const [before, columns] = [structuredClone(sheet), between(left, right)];
  const value = (x, y) => cellValue(before.cells, cellName([x, y]));
  const isNumber = (x, y) => typeof value(x, y) === "number";
  const hasHeading = !columns.some((x) => isNumber(x, top)) && (top === 0 || columns.some((x) => value(x, top) && isNumber(x, top + 1)));
  const isTotal = (y) => columns.some((x) => {
    const read = referredBlocks(textAt(before, [x, y])).flat().map(([, row]) => row);
    return new Set(read).size > 1 && read.every((row) => top <= row && row < y);
  });
  const rows = between(top, bottom).slice(hasHeading ? 1 : 0);
  if (rows.some(isTotal)) rows.length = rows.findIndex(isTotal);
  const order = (a, b) => (a === null) - (b === null) || direction * compare(a, b);
  rows.toSorted((a, b) => order(value(column, a), value(column, b))).forEach((from, index) => {
    for (const x of columns) copyCell(before, [x, from], sheet, [x, rows[index]]);
  });
}

// The text at any index of the series that `texts` begin, or nothing if they are just to be repeated.
function seriesOf(texts) {
  const stepping = (numbers, write) => {
    const step = numbers.length > 1 ? (numbers.at(-1) - numbers[0]) / (numbers.length - 1) : 1;
    const at = (index) => rounded(numbers[0] + step * index);
    return numbers.every((number, index) => number === at(index)) ? (index) => write(at(index)) : undefined;
  };
  const all = (pattern) => texts.every((text) => pattern.test(text));
  if (all(/^-?\d+(\.\d+)?$/)) return texts.length > 1 ? stepping(texts.map(Number), String) : undefined;
  if (all(/^\d{4}-\d\d-\d\d$/)) return stepping(texts.map((text) => Date.parse(text) / DAY), (days) => new Date(days * DAY).toISOString().slice(0, 10));
  const cycle = CYCLES.find((names) => texts.every((text) => names.includes(text)));
  if (cycle) return stepping(texts.map((text) => cycle.indexOf(text)), (index) => cycle[wrapped(index, cycle.length)]);
  const parts = texts.map((text) => text.match(/^(?!=)(\D*)(\d+)(\D*)$/));
  if (!parts.every((part) => part && part[1] === parts[0][1] && part[3] === parts[0][3])) return undefined;
  const [, prefix, digits, suffix] = parts[0];
  return stepping(parts.map((part) => Number(part[2])), (number) => prefix + String(Math.abs(number)).padStart(digits.startsWith("0") ? digits.length : 0, "0") + suffix);
}

// Repeats a block of `source` over `target`.
export function repeatBlock(source, block, sheet, target) {
  const size = plus(minus(block[1], block[0]), [1, 1]);
  for (const place of placeRows(target).flat()) {
    copyCell(source, plus(block[0], minus(place, target[0]).map((at, axis) => at % size[axis])), sheet, place);
  }
}

// The fill handle: continues `block` over `target`, which holds it and is longer along one axis.
export function continueBlock(sheet, block, target) {
  const axis = target.every((place, index) => place[0] === block[index][0]) ? 1 : 0;
  const line = between(block[0][axis], block[1][axis]);
  for (const place of placeRows(target).flat().filter((each) => onSheet(each) && !holds(block, each))) {
    const index = place[axis] - line[0];
    const series = seriesOf(line.map((at) => textAt(sheet, place.with(axis, at))));
    copyCell(sheet, place.with(axis, line[wrapped(index, line.length)]), sheet, place, series?.(index));
  }
}
