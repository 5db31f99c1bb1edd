// A document's body is a list of paragraphs, with "# ", "## ", **bold** and _italic_ as in Markdown.
const STYLES = { p: "Normal text", h1: "Title", h2: "Heading" };
const PREFIXES = { h1: "# ", h2: "## " };

function toElement(line) {
  const tag = Object.keys(PREFIXES).find((name) => line.startsWith(PREFIXES[name])) ?? "p";
  const fill = (parent, text) => {
    for (const part of text.split(/(\*\*.+?\*\*|\b_.+?_\b)/).filter(Boolean)) {
      const [, marks, inner] = part.match(/^(\*\*|_)(.+)\1$/) ?? [];
      parent.append(marks ? fill(document.createElement(marks === "_" ? "i" : "b"), inner) : part);
    }
    return parent;
  };
  return fill(document.createElement(tag), line.slice(PREFIXES[tag]?.length));
}

// Reads what is shown, however the browser has nested it. Empty paragraphs and marks around spaces do not count.
function toLines(sheet) {
  const blocks = new Map();
  const walker = document.createTreeWalker(sheet, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { parentElement, data } = walker.currentNode;
    const block = parentElement.closest("p, h1, h2, div");
    const { fontWeight, fontStyle } = getComputedStyle(parentElement);
    const marks = [fontWeight >= 600 && "**", fontStyle === "italic" && "_"].filter(Boolean);
    if (!blocks.has(block)) blocks.set(block, []);
    const runs = blocks.get(block);
    if (String(runs.at(-1)?.marks) === String(marks)) runs.at(-1).text += data;
    else runs.push({ marks, text: data });
  }
  const marked = ({ marks, text }) => text.replace(/\S(.*\S)?/s, (core) => [...marks, core, ...marks.toReversed()].join(""));
  return [...blocks].flatMap(([block, runs]) => {
    const text = runs.map(marked).join("").replaceAll("\u00a0", " ").trim();
    return text ? [(PREFIXES[block.localName] ?? "") + text] : [];
  });
}

const sheetNode = () => document.querySelector(".sheet");
const fillSheet = (sheet) => sheet.replaceChildren(...state.documents[ui.open].body.map(toElement));

function format(command, value) {
  sheetNode().focus();
  document.execCommand(command, false, value);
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

function findAndReplace(file) {
  const draft = { find: "", replacement: "" };
  const body = () => [input("Find", draft, "find", { mount: focusNow }), input("Replace with", draft, "replacement")];
  const save = () => {
    if (!draft.find || !file.body.some((line) => line.includes(draft.find))) return "No matches.";
    file.body = file.body.map((line) => line.split(draft.find).join(draft.replacement));
    fillSheet(sheetNode());
  };
  openDialog("Find and replace", body, { action: "Replace all", save });
}

function editor(file) {
  const style = document.queryCommandValue("formatBlock");
  const styleEntries = Object.entries(STYLES).map(([tag, label]) => ({ label, on: tag === style, act: () => format("formatBlock", tag) }));
  const mount = (sheet) => {
    fillSheet(sheet);
    document.execCommand("defaultParagraphSeparator", false, "p");
  };
  const tools = input("Document title", file, "title", { tag: "input.title", onenter: () => sheetNode().focus() });
  return shell({ name: "Documents", logo: "document", tools },
    h(".toolbar",
      button([icon("back"), "All documents"], () => (ui.open = null)),
      iconButton("reply", "Undo", () => format("undo")),
      iconButton("forward", "Redo", () => format("redo")),
      h("button.dropdown", { "aria-label": "Style", onclick: (event) => openMenu(event, styleEntries) }, STYLES[style] ?? STYLES.p, icon("down")),
      ["bold", "italic"].map((name) =>
        iconButton(name, name[0].toUpperCase() + name.slice(1), () => format(name), document.queryCommandState(name))),
      button([icon("search"), "Find and replace"], () => findAndReplace(file)),
      h(".grow"),
      button([icon("people"), "Share"], () => share(file), "primary")),
    h(".scroll.desk",
      h(".sheet", { key: ui.open, contenteditable: true, "aria-label": "Page", mount, oninput: () => (file.body = toLines(sheetNode())) })));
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
    .filter((file) => (!ui.folder || file.folder === ui.folder) && matchesSearch(file.title, ...file.body))
    .sort(byField("modified"))
    .reverse();
  return shell({ name: "Documents", logo: "document", search: "Search documents", side },
    h(".file.row", h("span"), h("b", "Name"), h("b", "Owner"), h("b", "Modified")),
    h(".scroll", files.length ? files.map(fileRow) : empty("No documents here.")));
}

document.addEventListener("selectionchange", () => sheetNode() && kit.draw());
export default { ui: () => ({}), view: () => (ui.open ? editor(state.documents[ui.open]) : browser()) };
