// Formulas are parsed, never run as code.
import { CHOOSING, FUNCTIONS } from "./functions.js";
import { REFERENCE, cellName, placeRows, referredBlock } from "./references.js";
import { COMPARISONS, asNumber, asText, compare, fail, rounded, single, typedValue } from "./values.js";

const TOKEN = new RegExp(`"(?:[^"]|"")*"|#REF!|${REFERENCE.source}|[A-Z]\\w*|(?:\\d+\\.?\\d*|\\.\\d+)(?:E[-+]?\\d+)?|<=|>=|<>|\\S`, "gi");
const ONLY_REFERENCE = new RegExp(`^(?:${REFERENCE.source})$`);
const arithmetic = (calculate) => (a, b) => calculate(asNumber(a), asNumber(b));
// From the loosest to the tightest.
const OPERATORS = [
  Object.fromEntries(Object.entries(COMPARISONS).map(([sign, test]) => [sign, (a, b) => test(compare(single(a), single(b)))])),
  { "&": (a, b) => asText(a) + asText(b) },
  { "+": arithmetic((a, b) => a + b), "-": arithmetic((a, b) => a - b) },
  { "*": arithmetic((a, b) => a * b), "/": arithmetic((a, b) => a / (b || fail("#DIV/0!"))) },
  { "^": arithmetic((a, b) => a ** b) },
];

// `known` holds the values found so far.
export function cellValue(cells, name, known = new Map()) {
  const text = cells[name] ?? "";
  if (!text.startsWith("=")) return typedValue(text);
  if (!known.has(name)) {
    known.set(name, new Error("#REF!")); // What a cell is to itself.
    try {
      const value = single(parse(text.slice(1), (place) => cellValue(cells, cellName(place), known))()) ?? 0;
      known.set(name, typeof value !== "number" || Number.isFinite(value) ? value : fail("#NUM!"));
    } catch (error) {
      known.set(name, error);
    }
  }
  return known.get(name);
}

// A value as the state holds it.
export const asResult = (value) => (value instanceof Error ? value.message : typeof value === "number" ? rounded(value) + 0 : value);

// What a cell shows. A typed number keeps its commas, currency or percent sign.
export function cellText(cells, name, known) {
  const value = cellValue(cells, name, known);
  return typeof value === "number" && /^(?!=).*[,%$€£₩]/.test(cells[name]) ? cells[name] : asText(asResult(value));
}

// Gives a function that calculates the formula.
function parse(formula, valueAt) {
  const tokens = (formula.match(TOKEN) ?? []).map((token) => (token.startsWith('"') ? token : token.toUpperCase()));
  const take = (...options) => options.includes(tokens[0]) && tokens.shift();
  const closed = (inner) => (take(")") || !tokens.length ? inner : fail("#ERROR!"));

  function call(name) {
    const given = [];
    if (tokens[0] !== ")") do given.push(expression()); while (take(",", ";"));
    const called = closed(CHOOSING[name] ?? FUNCTIONS[name]);
    if (!called) return () => fail("#NAME?");
    if (given.length < called.length) return () => fail("#N/A");
    return () => called(...(name in CHOOSING ? given : given.map((argument) => argument())));
  }

  function operand() {
    if (take("(")) return closed(expression());
    const token = tokens.shift() ?? fail("#ERROR!");
    if (/^".*"$/s.test(token)) return () => token.slice(1, -1).replaceAll('""', '"');
    if (/^\.?\d/.test(token)) return () => Number(token);
    if (token === "#REF!") return () => fail(token);
    if (ONLY_REFERENCE.test(token)) return () => placeRows(referredBlock(token)).map((row) => row.map(valueAt));
    if (!/^\w/.test(token)) fail("#ERROR!");
    if (take("(")) return call(token);
    return () => (typeof typedValue(token) === "boolean" ? typedValue(token) : fail("#NAME?"));
  }

  function signed() {
    const sign = take("-", "+");
    const inner = sign ? signed() : operand();
    if (sign === "-") return () => -asNumber(inner());
    return take("%") ? () => asNumber(inner()) / 100 : inner;
  }

  function expression(level = 0) {
    if (level === OPERATORS.length) return signed();
    let result = expression(level + 1);
    for (let sign; (sign = take(...Object.keys(OPERATORS[level]))); ) {
      const [apply, left, right] = [OPERATORS[level][sign], result, expression(level + 1)];
      result = () => apply(left(), right());
    }
    return result;
  }

  const whole = expression();
  return tokens.length ? fail("#ERROR!") : whole;
}
