// A value is a number, a text, a truth value, null for a blank, or an Error such as #REF!. A range is rows of values.
export function fail(code) {
  throw new Error(code);
}

export const rounded = (number) => Number(number.toPrecision(15)); // So that 0.1 + 0.2 is 0.3.

// What a cell holds when this is typed into it.
export function typedValue(text) {
  const [, sign, digits, percent] = text.match(/^([-+]?)[$€£₩]?((?:(?:\d{1,3}(?:,\d{3})+|\d+)\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)(%?)$/i) ?? [];
  if (digits) return rounded(Number(sign + digits.replaceAll(",", "")) / (percent ? 100 : 1));
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return text ? text.replace(/^'/, "") : null;
}

export function single(value) {
  if (Array.isArray(value)) return value.flat().length === 1 ? single(value[0][0]) : fail("#VALUE!");
  if (value instanceof Error) throw value;
  return value;
}

export function asNumber(given) {
  const value = single(given);
  if (typeof value !== "string") return Number(value);
  return typeof typedValue(value) === "number" ? typedValue(value) : fail("#VALUE!");
}

export function asText(given) {
  const value = single(given) ?? "";
  return typeof value === "boolean" ? String(value).toUpperCase() : String(typeof value === "number" ? rounded(value) : value);
}

// Numbers come before texts, and those before truth values. Case does not count, and a blank equals 0 and "".
export function compare(one, other) {
  const blankFor = (value) => ({ string: "", boolean: false })[typeof value] ?? 0;
  const pair = [one ?? blankFor(other), other ?? blankFor(one)];
  const [a, b] = pair.map((value) => (typeof value === "string" ? value.toLowerCase() : typeof value === "number" ? rounded(value) : value));
  const kind = (value) => ["object", "boolean", "string", "number"].indexOf(typeof value);
  return kind(b) - kind(a) || (a > b) - (a < b);
}

export const COMPARISONS = {
  "<=": (order) => order <= 0,
  ">=": (order) => order >= 0,
  "<>": (order) => order !== 0,
  "<": (order) => order < 0,
  ">": (order) => order > 0,
  "=": (order) => order === 0,
};
