// Cells' names, blocks of cells, and the references in a formula. A place is [column, row], counted from 0, and a block
// is its top left and bottom right places.
export const SIZE = [10, 40];
export const REFERENCE = /\$?[A-Z]\$?[1-9]\d{0,3}(?::\$?[A-Z]\$?[1-9]\d{0,3})?\b|\$?[A-Z]:\$?[A-Z]\b/i;
const WORD = new RegExp(`"[^"]*"?|(${REFERENCE.source})|[\\w.]+`, "gi");

export const cellName = ([column, row]) => String.fromCharCode(65 + column) + (row + 1);
export const cellPlace = (name) => [name.charCodeAt(0) - 65, name.slice(1) - 1];
export const between = (a, b) => Array.from({ length: Math.abs(a - b) + 1 }, (_, index) => Math.min(a, b) + index);
export const blockOf = (...places) => [Math.min, Math.max].map((edge) => [0, 1].map((axis) => edge(...places.map((place) => place[axis]))));
export const blockName = (block) => [...new Set(block.map(cellName))].join(":");
export const holds = ([first, last], place) => place.every((at, axis) => first[axis] <= at && at <= last[axis]);
export const onSheet = (place) => holds([[0, 0], [SIZE[0] - 1, SIZE[1] - 1]], place);
export const placeRows = ([[x0, y0], [x1, y1]]) => between(y0, y1).map((row) => between(x0, x1).map((column) => [column, row]));
export const plus = (place, offset) => place.map((at, axis) => at + offset[axis]);
export const minus = (place, other) => place.map((at, axis) => at - other[axis]);

// A reference's one or two corners. A whole column has no row in its text, and `fixed` says which parts have a $.
function cornersOf(reference) {
  return reference.toUpperCase().split(":").map((part, index) => {
    const [, fixColumn, letter, fixRow, digits] = part.match(/(\$?)(.)(\$?)(\d*)/);
    return { place: cellPlace(letter + (digits || (index ? SIZE[1] : 1))), fixed: [fixColumn, fixRow], isColumn: !digits };
  });
}

export const referredBlock = (reference) => blockOf(...cornersOf(reference).map(({ place }) => place));
export const referredBlocks = (text) => (text.startsWith("=") ? [...text.matchAll(WORD)].flatMap(([, found]) => (found ? [referredBlock(found)] : [])) : []);

// `move(places, fixed)` gives a reference's new corners, or null if its cells are gone.
export function redirect(text, move) {
  const rewritten = (word, reference) => {
    if (!reference) return word;
    const corners = cornersOf(reference);
    const places = move(corners.map(({ place }) => place), corners.map(({ fixed, isColumn }) => [fixed[0], fixed[1] || isColumn]));
    if (!places || places.flat().some((at) => at < 0)) return "#REF!";
    const written = ({ fixed, isColumn }, index) => fixed[0] + cellName(places[index])[0] + (isColumn ? "" : fixed[1] + (places[index][1] + 1));
    return corners.map(written).join(":");
  };
  return text.startsWith("=") ? text.replace(WORD, rewritten) : text;
}

// What a formula becomes when it is copied by `offset`.
export const shifted = (text, offset) =>
  redirect(text, (places, fixed) => places.map((place, index) => place.map((at, axis) => (fixed[index][axis] ? at : at + offset[axis]))));
