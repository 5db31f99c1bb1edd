// The controls that the mock apps share.
const ICONS = {
  archive: "M3 4h18v5H3zM5 9v11h14V9M10 13h4",
  back: "M20 12H4M10 6l-6 6 6 6",
  board: "M4 4h4v16H4zM10 4h4v10h-4zM16 4h4v13h-4z",
  bold: "M7 4h6a4 4 0 010 8H7zM7 12h7a4 4 0 010 8H7z",
  brush: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  building: "M5 21V4h9v17M14 10h5v11M3 21h18M8 8h3M8 12h3M8 16h3",
  calendar: "M4 6h16v14H4zM4 10h16M8 3v5M16 3v5",
  cart: "M3 4h3l2 12h11l2-9H7M9 20h1M17 20h1",
  chat: "M4 5h16v11H10l-5 4v-4H4z",
  check: "M5 12l5 5 9-10",
  clock: "M3 12a9 9 0 1018 0 9 9 0 10-18 0M12 7v5l3 3",
  close: "M6 6l12 12M18 6L6 18",
  document: "M6 3h8l5 5v13H6zM14 3v5h5M9 13h7M9 17h7",
  down: "M7 10l5 5 5-5",
  ellipse: "M3 12a9 7 0 1018 0 9 7 0 10-18 0",
  eraser: "M9 20l-6-6L13 4l8 8-8 8zM8 9l8 8M9 20h12",
  fill: "M4 11l7-7 7 7-7 7zM4 11h14M20 15l2 4a2 2 0 01-4 0z",
  folder: "M3 5h7l2 3h9v11H3z",
  forward: "M15 6l5 5-5 5M20 11H9a5 5 0 00-5 5v3",
  grid: "M4 4h16v16H4zM4 10h16M4 15h16M10 4v16",
  hash: "M10 4L8 20M16 4l-2 16M5 9h15M4 15h15",
  home: "M3 11l9-8 9 8M5 10v10h5v-6h4v6h5V10",
  inbox: "M4 5h16v14H4zM4 13h5l1 3h4l1-3h5",
  italic: "M10 4h8M6 20h8M14 4l-4 16",
  label: "M3 6h13l5 6-5 6H3z",
  left: "M15 6l-6 6 6 6",
  line: "M4 20L20 4",
  mail: "M3 5h18v14H3zM3 6l9 7 9-7",
  minus: "M5 12h14",
  people: "M8 8a4 4 0 108 0 4 4 0 10-8 0M4 21c0-8 16-8 16 0",
  pin: "M8 3h8M10 3v7l-4 5h12l-4-5V3M12 15v6",
  plus: "M12 5v14M5 12h14",
  rectangle: "M4 6h16v12H4z",
  reply: "M9 6l-5 5 5 5M4 11h11a5 5 0 015 5v3",
  right: "M9 6l6 6-6 6",
  search: "M4 10a6 6 0 1012 0 6 6 0 10-12 0M15 15l5 5",
  send: "M3 4l18 8-18 8 3-8zM6 12h7",
  smile: "M3 12a9 9 0 1018 0 9 9 0 10-18 0M9 9v1M15 9v1M8 14c2 3 6 3 8 0",
  star: "M12 3l2.8 6 6.2.8-4.6 4.4 1.2 6.3L12 17.4l-5.6 3.1 1.2-6.3L3 9.8 9.2 9z",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  underline: "M7 4v7a5 5 0 0010 0V4M5 20h14",
};

const icon = (name) => h("svg.icon", { viewBox: "0 0 24 24" }, h("path", { d: ICONS[name] }));
const focusNow = (node) => node.focus();
const button = (label, onclick, kind = "plain") => h(`button.${kind}`, { type: "button", onclick }, label);
const hue = (text) => [...text].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 7);
const chip = (text) => h("span.chip", { style: `background: hsl(${hue(text)} 70% 90%)` }, text);
const empty = (text) => h(".empty", text);

// It leaves the focus and the selection where they are, and does not count as a click on what holds it.
function iconButton(name, label, act, on = false) {
  const onclick = (event) => {
    event.stopPropagation();
    act(event);
  };
  const onmousedown = (event) => event.preventDefault();
  return h("button.round", { type: "button", "aria-label": label, classes: { on }, onclick, onmousedown }, icon(name));
}

function avatar(name) {
  const initials = name.split(" ").map((word) => [...word][0]).join("");
  return h("span.avatar", { style: `background: hsl(${hue(name)} 45% 45%)` }, initials.slice(0, 2));
}

const checkbox = (label, on, toggle) => h("span.checkbox", iconButton("check", label, toggle, on));

// An input bound to owner[key]. `onenter` is called on Enter.
function input(label, owner, key, { tag = "input", onenter, ...props } = {}) {
  const oninput = (event) => (owner[key] = event.target.value);
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || !onenter) return;
    event.preventDefault();
    onenter();
  };
  return h(tag, { "aria-label": label, placeholder: label, value: owner[key], oninput, onkeydown, ...props });
}

const field = (label, control) => h(".field", h("span.muted", `${label}:`), control);

// Opens a menu of {label, act, on?} under the control, or at the pointer for a right click.
function openMenu(event, entries) {
  const { left, bottom } = event.currentTarget.getBoundingClientRect();
  const [x, y] = event.type === "contextmenu" ? [event.x, event.y] : [left, bottom + 2];
  const height = Math.min(entries.length * 32 + 12, 340);
  ui.menu = { entries, x: Math.min(x, innerWidth - 200), y: Math.min(y, innerHeight - height - 8) };
}

function dropdown(label, owner, key, options, show = String) {
  const entry = (value) => ({ label: show(value), on: owner[key] === value, act: () => (owner[key] = value) });
  const onclick = (event) => openMenu(event, options.map(entry));
  return h("button.dropdown", { type: "button", "aria-label": label, onclick }, show(owner[key]), icon("down"));
}

// `body()` gives the controls. `save()` may return a problem, which keeps the dialog open.
function openDialog(title, body, { action = "Save", save, extra } = {}) {
  ui.dialog = { title, body, action, save, extra };
}

// With `lines`, Shift+Enter breaks a line and Enter saves.
function askText(title, label, value, save, { action = "Save", lines = false } = {}) {
  const draft = { value };
  const mount = (node) => (node.focus(), node.select());
  const several = lines && { tag: "textarea", rows: 4, onenter: () => document.querySelector(".dialog").requestSubmit() };
  openDialog(title, () => input(label, draft, "value", { mount, ...several }), {
    action,
    save: () => (draft.value.trim() ? save(draft.value.trim()) : `${label} cannot be empty.`),
  });
}

function confirmDelete(what, remove) {
  openDialog(`Delete ${what}?`, () => h("p", "This cannot be undone."), { action: "Delete", save: () => void remove() });
}

function dialogView(dialog) {
  const close = () => (ui.dialog = null);
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.problem = dialog.save?.();
    if (!dialog.problem) close();
  };
  const mount = (form) => (form.querySelector("input, textarea") ?? form.querySelector(".primary")).focus({ preventScroll: true });
  return h(".backdrop", { key: dialog.title },
    h("form.dialog", { onsubmit, mount },
      h("h2", dialog.title),
      h(".controls", dialog.body()),
      dialog.problem && h(".problem", dialog.problem),
      h(".row", dialog.extra, h(".grow"), dialog.save && button("Cancel", close), h("button.primary", dialog.action))));
}

function menuView({ entries, x, y }) {
  const close = () => (ui.menu = null);
  const mount = (node) => node.querySelector(".on")?.scrollIntoView({ block: "center" });
  const entry = ({ label, act, on }) =>
    h(".entry", { classes: { on }, onclick: () => act() }, h("span.grow", label), on && icon("check"));
  return h(".cover", { onclick: close, oncontextmenu: close, onmousedown: (event) => event.preventDefault() },
    h(".menu", { style: `left: ${x}px; top: ${y}px`, mount }, entries.map(entry)));
}

function overlays() {
  const toast = ui.toast && h(".toast", ui.toast, iconButton("close", "Dismiss", () => (ui.toast = null)));
  return [toast, ui.dialog && dialogView(ui.dialog), ui.menu && menuView(ui.menu)];
}

function navItem(iconName, label, on, onclick, count) {
  return h(".nav", { classes: { on }, onclick }, icon(iconName), h("span.grow.clip", label), count > 0 && h("b", count));
}

function shell({ name, logo, search, tools, side }, ...main) {
  return h(".shell",
    h("header.row",
      h(".brand.row", icon(logo), name),
      search && h(".search.row", icon("search"), input(search, ui, "search")),
      tools && h(".row", tools),
      h(".grow"),
      state.me && avatar(state.me)),
    h(".body", side && h("nav", side), h("main", main)));
}
