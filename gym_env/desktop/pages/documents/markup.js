// A document's body is a list of lines, with "# ", "## ", **bold**, _italic_ and <u>underline</u>. A line that would be
// misread in that form has <b> and <i> instead, and a backslash before each sign that is text.
//
// Here a paragraph is {tag, letters}, and a letter is {letter, marks}, with marks such as "bi".
const PREFIXES = { h1: "# ", h2: "## " };
const INNER = String.raw`((?:\\.|[^\\])+?)`;
const PIECE = new RegExp(String.raw`\\([\\*_#<])|<([biu])>${INNER}</\2>|\*\*${INNER}\*\*|\b_${INNER}_\b|.`, "gs");
const USUAL = { b: ["**", "**"], i: ["_", "_"], u: ["<u>", "</u>"] };

export const textOf = ({ letters }) => letters.map(({ letter }) => letter).join("");
export const lettersOf = (text, marks) => text.split("").map((letter) => ({ letter, marks: letter === "\n" ? "" : marks }));

function readLetters(text, marks) {
  return [...text.matchAll(PIECE)].flatMap(([letter, escaped, mark, tagged, bold, italic]) => {
    const inner = tagged ?? bold ?? italic;
    if (!inner) return { letter: escaped ?? letter, marks };
    return readLetters(inner, [...new Set(marks + (mark ?? (bold ? "b" : "i")))].sort().join(""));
  });
}

export function fromLine(line) {
  const tag = Object.keys(PREFIXES).find((name) => line.startsWith(PREFIXES[name])) ?? "p";
  return { tag, letters: readLetters(line.slice(PREFIXES[tag]?.length), "") };
}

export function runsOf({ letters }) {
  const runs = [];
  for (const { letter, marks } of letters) runs.at(-1)?.marks === marks ? (runs.at(-1).text += letter) : runs.push({ marks, text: letter });
  return runs;
}

// A space looks the same in bold or italic, so those marks are left off the spaces at a run's ends.
function written(paragraph, signs, escaped) {
  const wrapped = (text, marks) => [...marks].reduceRight((inner, mark) => signs(mark).join(inner), text);
  const run = ({ marks, text }) => (marks.includes("u") ? wrapped(escaped(text), marks) : escaped(text).replace(/\S(.*\S)?/s, (core) => wrapped(core, marks)));
  return (PREFIXES[paragraph.tag] ?? "") + runsOf(paragraph).map(run).join("");
}

const looks = ({ tag, letters }) => tag + letters.map(({ letter, marks }) => `${letter}:${letter.trim() ? marks : marks.includes("u")}`);

export function toLine(paragraph) {
  const usual = written(paragraph, (mark) => USUAL[mark], String);
  if (looks(fromLine(usual)) === looks(paragraph)) return usual;
  return written(paragraph, (mark) => [`<${mark}>`, `</${mark}>`], (text) => text.replace(/[\\*_#<]/g, "\\$&"));
}
