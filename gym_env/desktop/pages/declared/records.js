// What a described app does to its items. hub/schema.py says the same in Python.
export const app = { schema: null };
export const current = () => app.schema.collections[ui.collection];
export const fieldsOf = (collection) => Object.values(collection.fields);
export const titleOf = (collection, item) => item[fieldsOf(collection)[0].name];
export const linked = (part, key) => (state[part.to][key] ? titleOf(app.schema.collections[part.to], state[part.to][key]) : "");
export const blank = (collection, values = {}) =>
  Object.fromEntries(fieldsOf(collection).map(({ name, default: usual }) => [name, structuredClone(values[name] ?? usual)]));

export function amount({ unit }, number) {
  const digits = String(number).replace(/\B(?=(\d{3})+$)/g, ",");
  return /^[$€£¥₩]$/.test(unit) ? unit + digits : /^[%°]/.test(unit) ? digits + unit : `${digits} ${unit}`.trim();
}

export const plainly = (part, value) => (part.type === "link" ? linked(part, value) : part.type === "comments" ? value.length : value);

export function listed(collection) {
  const words = (item) => fieldsOf(collection).filter((part) => part.type !== "toggle").map((part) => plainly(part, item[part.name]));
  const items = itemsOf(state[collection.name]).filter((item) => (!ui.group || item[collection.group] === ui.group) && matchesSearch(...words(item)));
  if (!ui.sort) return items;
  const value = (item) => plainly(collection.fields[ui.sort], item[ui.sort]);
  return items.sort((a, b) => ((value(a) > value(b)) - (value(a) < value(b))) * (ui.descending ? -1 : 1));
}

export const isTaken = (collection, title, id) =>
  itemsOf(state[collection.name]).some((other) => other.id !== id && titleOf(collection, other) === title);

// Gives the problem, if other items still point at this one.
function remove(collection, id) {
  for (const other of Object.values(app.schema.collections)) {
    const links = fieldsOf(other).filter((part) => part.to === collection.name);
    if (itemsOf(state[other.name]).some((item) => links.some((part) => item[part.name] === id))) {
      return `"${titleOf(collection, state[collection.name][id])}" is still used in ${other.label}.`;
    }
  }
  delete state[collection.name][id];
}

export function askDelete(collection, ids) {
  const what = ids.length > 1 ? `${ids.length} ${collection.items}` : `"${titleOf(collection, state[collection.name][ids[0]])}"`;
  confirmDelete(what, () => {
    ui.toast = ids.map((id) => remove(collection, id)).find(Boolean) ?? "Deleted.";
    ui.chosen = [];
  });
}

export function perform(collection, id, action) {
  const item = state[collection.name][id];
  const title = titleOf(collection, item);
  if (!isOffered(action, item)) return void (ui.toast = `"${title}" is not ready for ${action.label}.`);
  const target = app.schema.collections[action.add_to];
  if (target && isTaken(target, title)) return void (ui.toast = `"${title}" is already in ${target.label}.`);
  const problem = action.remove && remove(collection, id);
  if (problem) return void (ui.toast = problem);
  for (const [path, amount] of Object.entries(action.add)) {
    const [name, link] = path.split(".").reverse();
    const owner = link ? state[collection.fields[link].to][item[link]] : item;
    if (owner) owner[name] += typeof amount === "number" ? amount : amount[0] === "-" ? -item[amount.slice(1)] : item[amount];
  }
  Object.assign(item, structuredClone(action.set));
  if (target) kit.add(state[target.name], blank(target, item));
  ui.toast = target ? `"${title}" is now in ${target.label}.` : "Done.";
}

const holds = (item, values) => Object.entries(values).every(([name, value]) => String(item[name]) === String(value));
const isOffered = (action, item) => holds(item, action.when);
export const applies = (action, item) => isOffered(action, item) && (action.add_to || action.remove || !holds(item, action.set));
