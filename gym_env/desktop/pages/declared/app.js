// The app that a description stands for.
import { edit } from "./controls.js";
import { LAYOUTS, total } from "./layouts.js";
import { app, current, fieldsOf, listed } from "./records.js";

const show = (collection, group = null) => Object.assign(ui, { collection, group, chosen: [], open: null, sort: null, search: "" });

function side(collection) {
  const items = itemsOf(state[collection.name]);
  const place = ({ name, icon, label }) => {
    const entry = navItem(icon, label, name === ui.collection && !ui.group, () => show(name), Object.keys(state[name]).length);
    return h("div", { "aria-label": `Go to ${label}` }, entry);
  };
  const group = collection.fields[collection.group];
  const filter = (option) =>
    navItem(collection.layout === "folders" ? "folder" : "label", option, ui.group === option, () => show(collection.name, option),
      items.filter((item) => item[group.name] === option).length);
  return [Object.values(app.schema.collections).map(place), group && [h("h3", group.label), group.options.map(filter)]];
}

function sorter(collection) {
  const parts = fieldsOf(collection).filter((part) => ["text", "number", "date", "rating", "slider"].includes(part.type));
  const entry = ({ name, label }, descending) => ({
    label: `${label} ${descending ? "↓" : "↑"}`,
    on: ui.sort === name && ui.descending === descending,
    act: () => Object.assign(ui, { sort: name, descending }),
  });
  return button(["Sort", icon("down")], (event) => openMenu(event, parts.flatMap((part) => [entry(part, false), entry(part, true)])));
}

export default {
  configure: (schema) => (app.schema = schema),
  ui: () => ({ collection: Object.keys(app.schema.collections)[0], chosen: [], unposted: new WeakMap() }),
  view() {
    const { title, icon: logo, colour, theme } = app.schema;
    const collection = current();
    const items = listed(collection);
    return h(`.${theme}`,
      h("style", `:root { --accent: ${colour} }`),
      shell({ name: h("span.clip", title), logo, search: `Search ${collection.items}`, side: side(collection) },
        h(".toolbar.heading",
          h("h2.grow", collection.label, ui.group && ` › ${ui.group}`),
          sorter(collection),
          collection.create && button([icon("plus"), `New ${collection.item}`], () => edit(collection, null), "primary")),
        items.length ? LAYOUTS[collection.layout](collection, items) : empty(`No ${collection.items} here.`),
        collection.total.length > 0 && total(collection, items)));
  },
};
