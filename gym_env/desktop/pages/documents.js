import { fromLine, lettersOf, textOf, toLine } from "./documents/markup.js";
import { isRegular, pageNode, readPage, writePage } from "./documents/page.js";

const STYLES = { p: "Normal text", h1: "Title", h2: "Heading" };

// Blank paragraphs at the end are no part of the body, though they are there again when it is reopened.
function store({ paragraphs }) {
  const length = paragraphs.findLastIndex((paragraph) => textOf(paragraph).trim()) + 1;
  state.documents[ui.open].body = paragraphs.slice(0, length).map(toLine);
  ui.endings[ui.open] = paragraphs.slice(length);
}

function show(content) {
  writePage(content);
  store(content);
}

// The app keeps its own history, since the browser's knows only the browser's edits.
function remember(content) {
  ui.undo.push(content);
  Object.assign(ui, { redo: [], typedTo: null });
}

function travel(from, to) {
  if (!from.length) return;
  to.push(readPage());
  show(from.pop());
  ui.typedTo = null;
}

const undo = () => travel(ui.undo, ui.redo);
const redo = () => travel(ui.redo, ui.undo);

function rewrite(changed) {
  const before = readPage();
  remember(before);
  show({ ...before, paragraphs: before.paragraphs.map((paragraph, index) => changed(paragraph, index, before.ends)) });
}

// A run of typing is undone as one.
function edited({ inputType }) {
  const [before, after, isTyping] = [ui.beforeEdit, readPage(), inputType === "insertText"];
  if (!isTyping || ui.typedTo !== String(before.ends)) remember(before);
  ui.typedTo = isTyping && String(after.ends);
  isRegular() ? store(after) : show(after);
  ui.beforeEdit = after;
}

function command(name, value) {
  pageNode().focus();
  ui.beforeEdit = readPage();
  document.execCommand(name, false, value);
}

function setStyle(tag) {
  rewrite((paragraph, index, ends) => {
    const [[first], [last, offset]] = ends.toSorted((a, b) => a[0] - b[0]);
    const isChosen = index === first || (first < index && (index < last || (index === last && offset > 0)));
    return isChosen ? { ...paragraph, tag } : paragraph;
  });
}

// A page cannot read the clipboard unasked, so the menu's Paste has what was last copied here.
function noteCopied() {
  const holder = document.createElement("div");
  if (!getSelection().isCollapsed) holder.append(getSelection().getRangeAt(0).cloneContents());
  ui.copied = holder.innerHTML || ui.copied;
}

const MENU = Object.entries({
  Cut: () => command("cut"),
  Copy: () => command("copy"),
  Paste: () => (ui.copied ? command("insertHTML", ui.copied) : (ui.toast = "Press Ctrl+V to paste from another program.")),
  "Select all": () => command("selectAll"),
}).map(([label, act]) => ({ label, act }));

function keydown(event) {
  const act = event.ctrlKey && ui.open && { z: event.shiftKey ? redo : undo, y: redo, h: findAndReplace }[event.key.toLowerCase()];
  if (!act) return;
  event.preventDefault();
  act();
}

function share(file) {
  const draft = { address: "", role: "Viewer" };
  const body = () => [
    input("Email address", draft, "address", { mount: focusNow }),
    field("Role", dropdown("Role", draft, "role", ["Viewer", "Commenter", "Editor"])),
    Object.entries(file.shared).map(([address, role]) =>
      h(".row", h("span.grow", address), h("span.muted", role), iconButton("close", "Remove", () => delete file.shared[address]))),
  ];
  const save = () => {
    const address = draft.address.trim().toLowerCase();
    if (address && !/^[^@\s]+@[^@\s]+$/.test(address)) return "That is not an address.";
    if (address) kit.request("Sharing…", "Access updated.", () => (file.shared[address] = draft.role));
  };
  openDialog(`Share "${file.title}"`, body, { save });
}

function findAndReplace() {
  const draft = { find: "", replacement: "" };
  const body = () => [input("Find", draft, "find", { mount: focusNow }), input("Replace with", draft, "replacement")];
  const replaced = (paragraph) => {
    let at = 0;
    const letters = textOf(paragraph).split(draft.find).flatMap(({ length }) => {
      const [kept, match] = [paragraph.letters.slice(at, at + length), paragraph.letters[at + length]];
      at += length + draft.find.length;
      return match ? [...kept, ...lettersOf(draft.replacement, match.marks)] : kept;
    });
    return { ...paragraph, letters };
  };
  const save = () => {
    if (!draft.find || !readPage().paragraphs.some((paragraph) => textOf(paragraph).includes(draft.find))) return "No matches.";
    rewrite(replaced);
  };
  openDialog("Find and replace", body, { action: "Replace all", save });
}

function editor(file) {
  const style = document.queryCommandValue("formatBlock");
  const styleEntries = Object.entries(STYLES).map(([tag, label]) => ({ label, on: tag === style, act: () => setStyle(tag) }));
  const mount = () => {
    writePage({ paragraphs: [...file.body.map(fromLine), ...(ui.endings[ui.open] ?? [])] });
    Object.assign(ui, { undo: [], redo: [], typedTo: null, beforeEdit: readPage() });
    document.execCommand("defaultParagraphSeparator", false, "p");
  };
  const handlers = { onbeforeinput: () => (ui.beforeEdit = readPage()), oninput: edited, oncontextmenu: (event) => openMenu(event, MENU) };
  const tools = input("Document title", file, "title", { tag: "input.title", onenter: () => pageNode().focus() });
  return shell({ name: "Documents", logo: "document", tools },
    h(".toolbar",
      button([icon("back"), "All documents"], () => (ui.open = null)),
      iconButton("reply", "Undo", undo),
      iconButton("forward", "Redo", redo),
      h("button.dropdown", { "aria-label": "Style", onclick: (event) => openMenu(event, styleEntries) }, STYLES[style] ?? STYLES.p, icon("down")),
      ["bold", "italic", "underline"].map((name) =>
        iconButton(name, name[0].toUpperCase() + name.slice(1), () => command(name), document.queryCommandState(name))),
      button([icon("search"), "Find and replace"], findAndReplace),
      h(".grow"),
      button([icon("people"), "Share"], () => share(file), "primary")),
    h(".scroll.desk",
      h(".sheet", { key: ui.open, contenteditable: true, "aria-label": "Page", mount, ...handlers })));
}

function fileRow({ id, title, owner, modified, folder }) {
  const file = state.documents[id];
  const folders = state.folders.map((name) => ({ label: name, on: name === folder, act: () => (file.folder = name) }));
  const rename = () => askText("Rename", "Title", title, (text) => void (file.title = text));
  const remove = () => confirmDelete(`"${title}"`, () => delete state.documents[id]);
  const entries = [{ label: "Rename", act: rename }, { label: "Share", act: () => share(file) }, { label: "Delete", act: remove }];
  return h(".file.row", { onclick: () => (ui.open = id), oncontextmenu: (event) => openMenu(event, entries) },
    icon("document"),
    h(".row", h("span.clip", title), chip(folder)),
    h("span.muted", owner),
    h("span.muted", formatDate(modified)),
    h("span",
      iconButton("brush", "Rename", rename),
      iconButton("archive", "Move to folder", (event) => openMenu(event, folders)),
      iconButton("trash", "Delete document", remove)));
}

function browser() {
  const create = () => {
    const file = { title: "Untitled document", owner: state.me, modified: state.today, folder: ui.folder ?? state.folders[0] };
    ui.open = kit.add(state.documents, { ...file, body: [], shared: {} });
  };
  const side = [
    button([icon("plus"), "New document"], create, "primary"),
    navItem("document", "All documents", !ui.folder, () => (ui.folder = null)),
    h("h3", "Folders"),
    state.folders.map((name) => navItem("archive", name, ui.folder === name, () => (ui.folder = name))),
  ];
  const files = itemsOf(state.documents)
    .filter((file) => (!ui.folder || file.folder === ui.folder) && matchesSearch(file.title, ...file.body.map(fromLine).map(textOf)))
    .sort(byField("modified"))
    .reverse();
  return shell({ name: "Documents", logo: "document", search: "Search documents", side },
    h(".file.row", h("span"), h("b", "Name"), h("b", "Owner"), h("b", "Modified")),
    h(".scroll", files.length ? files.map(fileRow) : empty("No documents here.")));
}

document.addEventListener("selectionchange", () => pageNode() && kit.draw());
export default {
  ui: () => ({ endings: {} }),
  keydown,
  copy: noteCopied,
  cut: noteCopied,
  view: () => (ui.open ? editor(state.documents[ui.open]) : browser()),
};
