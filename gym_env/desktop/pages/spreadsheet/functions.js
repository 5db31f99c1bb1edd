// The functions that a formula can call.
import { COMPARISONS, asNumber, asText, compare, fail, rounded, single, typedValue } from "./values.js";

const isNumber = (value) => typeof value === "number";
const rowsOf = (value) => (Array.isArray(value) ? value : [[value]]);
const cellsOf = (value) => rowsOf(value).flat();
// Text and blanks in a range are skipped, but text that is given directly must be a number.
const numbersIn = (values) => values.flatMap((value) => (Array.isArray(value) ? cellsOf(value).map(single).filter(isNumber) : asNumber(value)));
const ofNumbers = (calculate) => (first, ...rest) => calculate(numbersIn([first, ...rest]));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const product = (numbers) => numbers.reduce((total, number) => total * number, 1);
const average = (numbers) => (numbers.length ? sum(numbers) / numbers.length : fail("#DIV/0!"));
const ascending = (numbers) => numbers.toSorted((a, b) => a - b);
const middle = (numbers) => [Math.floor, Math.ceil].map((side) => ascending(numbers)[side((numbers.length - 1) / 2)]);

// Halves go away from zero, and 1.005 counts as a half although its binary form is below it.
const rounding = (whole) => (value, digits = 0) => {
  const [number, scale] = [asNumber(value), 10 ** Math.trunc(asNumber(digits))];
  return (Math.sign(number) * whole(rounded(Math.abs(number) * scale))) / scale;
};

// The test that a criterion such as 5, ">5" or "Desk*" stands for.
function criterion(given) {
  const [, sign = "=", text] = asText(given).match(/^(<=|>=|<>|<|>|=)?(.*)$/s);
  const wanted = typedValue(text);
  const wildcard = (mark) => ({ "*": ".*", "?": "." })[mark] ?? `\\${mark}`;
  const pattern = new RegExp(`^${text.replace(/[\\^$.*+?()[\]{}|]/g, wildcard)}$`, "is");
  const equals = (value) => (typeof wanted === "string" ? typeof value === "string" && pattern.test(value) : value === wanted);
  if (sign === "=" || sign === "<>") return (value) => equals(value) === (sign === "=");
  return (value) => typeof value === typeof wanted && COMPARISONS[sign](compare(value, wanted));
}

// The cells of `values` at which each pair of a range and a criterion is met.
function where(values, pairs) {
  if (pairs.length % 2) fail("#N/A");
  const tests = pairs.flatMap((range, index) => (index % 2 ? [] : [[cellsOf(range), criterion(pairs[index + 1])]]));
  return cellsOf(values).filter((_, index) => tests.every(([cells, test]) => test(cells[index])));
}

function position(key, values, order) {
  const wanted = single(key);
  const orders = values.map((value) => (value !== null && typeof value === typeof wanted ? compare(value, wanted) : NaN));
  const index = order ? orders.findLastIndex((found) => found * order <= 0) : orders.indexOf(0);
  return index < 0 ? fail("#N/A") : index;
}

const nth = (items, number) => (number >= 1 && number < items.length + 1 ? items[Math.trunc(number) - 1] : fail("#REF!"));
const joined = (first, ...rest) => [first, ...rest].flatMap(cellsOf).map(asText).join("");
const letters = (text) => [...asText(text)];

// These get their arguments as functions, since the branch that is not taken may be an error.
export const CHOOSING = {
  IF: (test, yes, no = () => false) => (asNumber(test()) ? yes() : no()),
  IFERROR(attempt, otherwise = () => "") {
    try {
      return single(attempt());
    } catch {
      return otherwise();
    }
  },
};

export const FUNCTIONS = {
  SUM: ofNumbers(sum),
  AVERAGE: ofNumbers(average),
  MIN: ofNumbers((numbers) => ascending(numbers)[0] ?? 0),
  MAX: ofNumbers((numbers) => ascending(numbers).at(-1) ?? 0),
  MEDIAN: ofNumbers((numbers) => average(middle(numbers))),
  PRODUCT: ofNumbers((numbers) => (numbers.length ? product(numbers) : 0)),
  LARGE: (range, rank) => ascending(numbersIn([range])).reverse()[asNumber(rank) - 1] ?? fail("#NUM!"),
  SMALL: (range, rank) => ascending(numbersIn([range]))[asNumber(rank) - 1] ?? fail("#NUM!"),
  SUMPRODUCT(first, ...rest) {
    const factors = [first, ...rest].map((range) => cellsOf(range).map(single).map((value) => (isNumber(value) ? value : 0)));
    if (factors.some(({ length }) => length !== factors[0].length)) fail("#VALUE!");
    return sum(factors[0].map((_, index) => product(factors.map((numbers) => numbers[index]))));
  },
  COUNT: (first, ...rest) => [first, ...rest].flatMap(cellsOf).filter(isNumber).length,
  COUNTA: (first, ...rest) => [first, ...rest].flatMap(cellsOf).filter((value) => value !== null).length,
  COUNTIF: (range, test) => where(range, [range, test]).length,
  COUNTIFS: (range, test, ...more) => where(range, [range, test, ...more]).length,
  SUMIF: (range, test, values = range) => sum(numbersIn([where(values, [range, test])])),
  SUMIFS: (values, range, test, ...more) => sum(numbersIn([where(values, [range, test, ...more])])),
  AVERAGEIF: (range, test, values = range) => average(numbersIn([where(values, [range, test])])),
  ROUND: rounding(Math.round),
  ROUNDUP: rounding(Math.ceil),
  ROUNDDOWN: rounding(Math.floor),
  INT: (value) => Math.floor(asNumber(value)),
  ABS: (value) => Math.abs(asNumber(value)),
  SQRT: (value) => Math.sqrt(asNumber(value)),
  POWER: (base, exponent) => asNumber(base) ** asNumber(exponent),
  MOD: (value, by) => asNumber(value) - asNumber(by) * Math.floor(asNumber(value) / (asNumber(by) || fail("#DIV/0!"))),
  AND: (first, ...rest) => [first, ...rest].flatMap(cellsOf).filter((value) => value !== null).map(asNumber).every(Boolean),
  OR: (first, ...rest) => [first, ...rest].flatMap(cellsOf).map(asNumber).some(Boolean),
  NOT: (value) => !asNumber(value),
  CONCAT: joined,
  CONCATENATE: joined,
  LEN: (text) => letters(text).length,
  LEFT: (text, count = 1) => letters(text).slice(0, asNumber(count)).join(""),
  RIGHT: (text, count = 1) => letters(text).reverse().slice(0, asNumber(count)).reverse().join(""),
  UPPER: (text) => asText(text).toUpperCase(),
  LOWER: (text) => asText(text).toLowerCase(),
  TRIM: (text) => asText(text).trim().replace(/ +/g, " "),
  MATCH: (key, range, order = 1) => position(key, cellsOf(range), asNumber(order)) + 1,
  INDEX: (range, row, column = null) => (column === null ? nth(cellsOf(range), asNumber(row)) : nth(nth(rowsOf(range), asNumber(row)), asNumber(column))),
  VLOOKUP(key, range, column, isSorted = true) {
    const rows = rowsOf(range);
    return nth(rows[position(key, rows.map(([first]) => first), Math.abs(asNumber(isSorted)))], asNumber(column));
  },
};
