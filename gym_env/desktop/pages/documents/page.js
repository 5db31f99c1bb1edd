// Reads and writes the editable page. Its content is {paragraphs, ends}: each end of the selection is [paragraph, offset].
import { lettersOf, runsOf } from "./markup.js";

export const pageNode = () => document.querySelector(".sheet");

function marksOf(element) {
  const { fontWeight, fontStyle } = getComputedStyle(element);
  const isUnderlined = element.closest("u, [style*=underline]");
  return (fontWeight >= 600 ? "b" : "") + (fontStyle === "italic" ? "i" : "") + (isUnderlined ? "u" : "");
}

// What is shown, however the browser has nested it.
export function readPage() {
  const { anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
  const points = [[anchorNode, anchorOffset], [focusNode, focusOffset]];
  const [paragraphs, ends] = [[], [[0, 0], [0, 0]]];
  let open = null;
  const note = (index, further = 0) => (ends[index] = open ? [paragraphs.length - 1, open.letters.length + further] : [paragraphs.length, 0]);

  function visit(node) {
    if (node instanceof Text || node.localName === "br") {
      if (!open) paragraphs.push((open = { tag: node.parentElement.closest("h1, h2")?.localName ?? "p", letters: [] }));
      points.forEach(([at, offset], index) => at === node && note(index, offset));
      open.letters = open.letters.concat(lettersOf((node.data ?? "\n").replaceAll("\u00a0", " "), marksOf(node.parentElement)));
    } else if (node instanceof Element) {
      const isBlock = !getComputedStyle(node).display.startsWith("inline");
      if (isBlock) open = null;
      [...node.childNodes, null].forEach((child, position) => {
        points.forEach(([at, offset], index) => at === node && offset === position && note(index));
        if (child) visit(child);
      });
      if (isBlock) open = null;
    }
  }

  visit(pageNode());
  // A line break at a paragraph's end only keeps its last line open.
  for (const { letters } of paragraphs) if (letters.at(-1)?.letter === "\n") letters.pop();
  return { paragraphs, ends };
}

function toElement(paragraph) {
  const holding = (tag, ...children) => {
    const element = document.createElement(tag);
    element.append(...children);
    return element;
  };
  const runs = runsOf(paragraph).map(({ marks, text }) => [...marks].reduce((inner, mark) => holding(mark, inner), text));
  const endsOpen = (paragraph.letters.at(-1)?.letter ?? "\n") === "\n";
  return holding(paragraph.tag, ...runs, ...(endsOpen ? [holding("br")] : []));
}

function pointAt([index, offset]) {
  const block = pageNode().children[index];
  if (!block) return pointAt([pageNode().children.length - 1, Infinity]);
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && offset > walker.currentNode.length) offset -= walker.currentNode.length;
  return [walker.currentNode, Math.min(offset, walker.currentNode.length ?? 0)];
}

export function writePage({ paragraphs, ends }) {
  pageNode().replaceChildren(...(paragraphs.length ? paragraphs : [{ tag: "p", letters: [] }]).map(toElement));
  if (ends) getSelection().setBaseAndExtent(...ends.flatMap(pointAt));
}

// Pasting, or joining a heading to a paragraph, can leave looks that no body can hold.
export function isRegular() {
  const isParagraph = (node) => /^(p|h1|h2)$/.test(node.localName);
  const page = pageNode();
  return page.firstChild && [...page.childNodes].every(isParagraph) && !page.querySelector("[style], :scope > * :not(b, i, u, br)");
}
