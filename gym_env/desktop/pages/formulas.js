// Spreadsheet formulas: numbers, references, + - * /, brackets and a few functions. They are parsed, never run.
const sumOf = (numbers) => numbers.reduce((total, number) => total + number, 0);
const FUNCTIONS = {
  SUM: sumOf,
  AVERAGE: (numbers) => sumOf(numbers) / numbers.length,
  MIN: (numbers) => Math.min(...numbers),
  MAX: (numbers) => Math.max(...numbers),
  COUNT: (numbers) => numbers.length,
  PRODUCT: (numbers) => numbers.reduce((total, number) => total * number, 1),
};

export const cellName = ([column, row]) => String.fromCharCode(65 + column) + (row + 1);
export const cellPlace = (name) => [name.charCodeAt(0) - 65, name.slice(1) - 1];
export const between = (a, b) => Array.from({ length: Math.abs(a - b) + 1 }, (_, index) => Math.min(a, b) + index);
// The names in a rectangle, row by row.
export const rangeRows = ([x0, y0], [x1, y1]) => between(y0, y1).map((row) => between(x0, x1).map((column) => cellName([column, row])));

export function shiftFormula(text, columns, rows) {
  const shifted = (_, fixColumn, letter, fixRow, digits) => {
    const [column, row] = cellPlace(letter.toUpperCase() + digits);
    const name = cellName([fixColumn ? column : column + columns, fixRow ? row : row + rows]);
    return fixColumn + name[0] + fixRow + name.slice(1);
  };
  return text.startsWith("=") ? text.replace(/(\$?)\b([A-Z])(\$?)(\d+)\b/gi, shifted) : text;
}

// A number, a text, or an error such as "#REF!". `known` holds the values found so far.
export function cellValue(cells, name, known = new Map()) {
  const text = cells[name] ?? "";
  if (!text.startsWith("=")) return /^-?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : text;
  if (!known.has(name)) {
    known.set(name, "#REF!"); // What a cell is to itself.
    try {
      known.set(name, calculate(text.slice(1), (other) => cellValue(cells, other, known)));
    } catch (error) {
      known.set(name, error.message);
    }
  }
  return known.get(name);
}

function calculate(formula, lookUp) {
  const tokens = formula.toUpperCase().replaceAll("$", "").match(/[A-Z]+\d*|\d+\.?\d*|\.\d+|\S/g) ?? [];
  const fail = (code) => {
    throw new Error(code);
  };
  const take = (...options) => options.includes(tokens[0]) && tokens.shift();
  const isCell = (token) => /^[A-Z][1-9]\d{0,2}$/.test(token);
  const valueOf = (name) => (/^#[A-Z/0]+[!?]$/.test(lookUp(name)) ? fail(lookUp(name)) : lookUp(name));

  function argument() {
    if (tokens[1] !== ":") return [sum()];
    const [first, , last] = tokens.splice(0, 3);
    if (!isCell(first) || !isCell(last)) fail("#REF!");
    return rangeRows(cellPlace(first), cellPlace(last)).flat().map(valueOf).filter((value) => typeof value === "number");
  }

  function closed(value) {
    return take(")") || !tokens.length ? value : fail("#ERROR!");
  }

  function factor() {
    if (take("-")) return -factor();
    if (take("(")) return closed(sum());
    const token = tokens.shift() ?? fail("#ERROR!");
    if (/^[\d.]/.test(token)) return Number(token);
    if (isCell(token)) return typeof valueOf(token) === "number" ? valueOf(token) : valueOf(token) ? fail("#VALUE!") : 0;
    if (!Object.hasOwn(FUNCTIONS, token) || !take("(")) fail("#NAME?");
    const numbers = argument();
    while (take(",")) numbers.push(...argument());
    return closed(FUNCTIONS[token](numbers));
  }

  function product() {
    let value = factor();
    for (let sign; (sign = take("*", "/")); ) value = sign === "*" ? value * factor() : value / factor();
    return value;
  }

  function sum() {
    let value = product();
    for (let sign; (sign = take("+", "-")); ) value += sign === "+" ? product() : -product();
    return value;
  }

  const value = sum();
  if (tokens.length) fail("#ERROR!");
  return Number.isFinite(value) ? Number(value.toPrecision(10)) : fail("#DIV/0!");
}
