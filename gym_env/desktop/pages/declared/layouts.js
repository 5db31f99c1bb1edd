// The ways to show a collection. solver.py knows where each puts its controls.
import { actionButtons, control, edit, isTyped, shown, stepper } from "./controls.js";
import { amount, applies, askDelete, fieldsOf, perform, titleOf } from "./records.js";

const details = (collection, ...without) => fieldsOf(collection).slice(1).filter((part) => !["picture", ...without].includes(part.type));
const pane = (kind, ...children) => h(`.scroll.${kind}`, { key: `${ui.collection} ${ui.group}` }, children);
const inline = (collection, item, part) => control(part, state[collection.name][item.id], `${part.label}: ${titleOf(collection, item)}`);
const fact = (part, value) => h(".fact.row", h("span.muted", part.label), value);

function picture(collection, item) {
  const title = titleOf(collection, item);
  const emoji = item[fieldsOf(collection).find((part) => part.type === "picture")?.name];
  return h(".picture", { style: `background: hsl(${hue(title)} 55% 93%)` }, emoji || [...title][0]);
}

function grid(collection, items, { corner, lead, handlers }) {
  const parts = [fieldsOf(collection)[0], ...details(collection, "note", "comments")];
  const heading = ({ name, label, type }) => {
    const onclick = () => Object.assign(ui, { descending: ui.sort === name && !ui.descending, sort: name });
    return h(`th.${type}-cell`, { onclick }, label, ui.sort === name && (ui.descending ? " ↓" : " ↑"));
  };
  const row = (item) =>
    h("tr", { classes: { chosen: ui.chosen.includes(item.id) }, ...handlers(item) },
      h("td.lead", lead(item)),
      parts.map((part) => h(`td.${part.type}-cell`, shown(part, item[part.name]))));
  return pane("grid", h("table", h("tr", h("th.lead", corner), parts.map(heading)), items.map(row)));
}

function table(collection, items) {
  const chosen = items.map((item) => item.id).filter((id) => ui.chosen.includes(id));
  const all = chosen.length === items.length;
  const bulk = (action) => button(action.label, () => (perform(collection, chosen, action), (ui.chosen = [])));
  return [
    h(".bulk.row",
      h("span.muted", chosen.length ? `${chosen.length} selected` : `${items.length} ${collection.items}`),
      chosen.length > 0 && [collection.actions.map(bulk), collection.delete && button("Delete selected", () => askDelete(collection, chosen), "danger")]),
    grid(collection, items, {
      corner: checkbox("Select all", all, () => (ui.chosen = all ? [] : items.map((item) => item.id))),
      lead: (item) => checkbox(`Select: ${titleOf(collection, item)}`, chosen.includes(item.id), () => (ui.chosen = toggled(ui.chosen, item.id))),
      handlers: (item) => ({ onclick: () => edit(collection, item.id) }),
    }),
  ];
}

function folders(collection, items) {
  const part = collection.fields[collection.group];
  const folder = (name) =>
    h(".folder.row", { "aria-label": `Folder: ${name}`, "data-name": name, classes: { on: [ui.group, ui.lifted?.over].includes(name) }, ondblclick: () => (ui.group = name) },
      icon("folder"), h("b.grow.clip", name), h("span.muted", itemsOf(state[collection.name]).filter((item) => item[part.name] === name).length));
  const handlers = (item) => {
    const entries = [
      { label: "Details", act: () => edit(collection, item.id) },
      ...collection.actions.filter((action) => applies(action, item)).map((action) => ({ label: action.label, act: () => perform(collection, [item.id], action) })),
      ...(collection.delete ? [{ label: `Delete ${collection.item}`, act: () => askDelete(collection, [item.id]) }] : []),
    ];
    const move = ({ x, y }) => (ui.lifted = { x, y, title: titleOf(collection, item), over: document.elementFromPoint(x, y)?.closest(".folder")?.dataset.name });
    const drop = () => {
      if (ui.lifted.over) state[collection.name][item.id][part.name] = ui.lifted.over;
      Object.assign(ui, { toast: ui.lifted.over && `Moved to ${ui.lifted.over}.`, lifted: null });
    };
    return {
      onclick: () => (ui.chosen = [item.id]),
      ondblclick: () => edit(collection, item.id),
      oncontextmenu: (event) => ((ui.chosen = [item.id]), openMenu(event, entries)),
      onpointerdown: (start) => part.readonly || kit.drag(start, { move, drop }),
    };
  };
  return [
    h(".folders", part.options.map(folder)),
    grid(collection, items, { lead: (item) => picture(collection, item), handlers }),
    ui.lifted && h(".lifted", { style: `left: ${ui.lifted.x + 8}px; top: ${ui.lifted.y + 8}px` }, ui.lifted.title),
  ];
}

function gallery(collection, items) {
  const value = (item, part) => (["rating", "toggle"].includes(part.type) ? inline(collection, item, part) : shown(part, item[part.name]));
  const card = (item) =>
    h(".card", { onclick: () => edit(collection, item.id) },
      picture(collection, item),
      h("b.clip", titleOf(collection, item)),
      details(collection, "note", "comments").map((part) => fact(part, value(item, part))),
      h(".row.wrap", actionButtons(collection, item)));
  return pane("gallery", items.map(card));
}

function tiles(collection, items) {
  const main = details(collection).find((part) => part.type === "toggle");
  const line = (item, part) => {
    if (part.type === "slider") return h("div", h("small.muted", part.label), inline(collection, item, part));
    return fact(part, isTyped(part) ? shown(part, item[part.name]) : inline(collection, item, part));
  };
  const tile = (item) =>
    h(".tile", { classes: { on: main && item[main.name] } },
      h(".row", picture(collection, item), h("b.grow.clip.link", { onclick: () => edit(collection, item.id) }, titleOf(collection, item)), main && inline(collection, item, main)),
      details(collection, "note", "comments").filter((part) => part !== main).map((part) => line(item, part)),
      h(".row.wrap", actionButtons(collection, item)));
  return pane("tiles", items.map(tile));
}

function list(collection, items) {
  const cell = (item, part) => {
    if (part.type === "number" && !part.readonly) return stepper(part, state[collection.name][item.id], `${part.label}: ${titleOf(collection, item)}`);
    return isTyped(part) ? h("span", shown(part, item[part.name])) : inline(collection, item, part);
  };
  const line = (item) =>
    h(".line.row",
      picture(collection, item),
      h("b.grow.clip", h("span.link", { onclick: () => edit(collection, item.id) }, titleOf(collection, item))),
      details(collection, "note", "comments").map((part) => h(`.cell.${part.type}-line`, h("small.muted", part.label), cell(item, part))),
      actionButtons(collection, item),
      collection.delete && iconButton("trash", `Delete: ${titleOf(collection, item)}`, () => askDelete(collection, [item.id])));
  return pane("lines", items.map(line));
}

function split(collection, items) {
  const stored = state[collection.name];
  const open = (id) => {
    stored[id].read = true;
    ui.open = id;
  };
  const summary = (item) =>
    h(".summary", { classes: { on: ui.open === item.id, unread: item.read === false }, onclick: () => open(item.id) },
      h(".clip.name", titleOf(collection, item)),
      h(".row.clip.muted", details(collection).filter((part) => ["choice", "date"].includes(part.type)).map((part) => h("small", shown(part, item[part.name])))));
  const item = stored[ui.open];
  const isWide = (part) => ["note", "comments"].includes(part.type);
  const value = (part) => (isTyped(part) ? h("span.text", shown(part, item[part.name])) : control(part, item));
  const detail = () => [
    h(".toolbar", actionButtons(collection, { ...item, id: ui.open }), h(".grow"), button(`Edit ${collection.item}`, () => edit(collection, ui.open))),
    h(".body", { key: ui.open },
      h(".scroll.story", h("h2.text", titleOf(collection, item)), details(collection).filter(isWide).map((part) => h("div", h("h4", part.label), value(part)))),
      h(".scroll.properties", details(collection, "note", "comments").map((part) => h("div", h("small.muted", part.label), value(part))))),
  ];
  return h(".body", pane("summaries", items.map(summary)), h(".detail", item ? detail() : empty(`Choose one of the ${collection.items}.`)));
}

export function total(collection, items) {
  const sum = items.reduce((before, item) => before + collection.total.reduce((product, name) => product * item[name], 1), 0);
  return h(".total.row", h("span.grow", `${items.length} ${collection.items}`), "Total", h("b", amount(collection.fields[collection.total[0]], sum)));
}

export const LAYOUTS = { table, folders, gallery, tiles, list, split };
