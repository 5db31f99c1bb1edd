// What a described app does to its items. hub/schema.py says the same in Python.
export const app = { schema: null };
export const current = () => app.schema.collections[ui.collection];
export const fieldsOf = (collection) => Object.values(collection.fields);
export const titleOf = (collection, item) => item[fieldsOf(collection)[0].name];
export const linked = (part, key) => (state[part.to][key] ? titleOf(app.schema.collections[part.to], state[part.to][key]) : "");
export const blank = (collection, values = {}) =>
  Object.fromEntries(fieldsOf(collection).map(({ name, default: usual }) => [name, structuredClone(values[name] ?? usual)]));

// A number's range only shapes its samples, but one that is never negative there cannot be made so. Nor can a quantity
// that starts at 1 be made 0.
export const least = (part) => (part.min < 0 || part.default < 0 ? -Infinity : Math.min(part.min, part.default, 1));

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

const counted = (collection, count) => `${count} ${count === 1 ? collection.item : collection.items}`;

// Says what was done as well as what was refused. `problems` has an entry for each item that was tried.
function report(collection, problems, done) {
  const refused = problems.filter(Boolean);
  if (problems.length === 1) return refused[0] ?? `${done}.`;
  const rest = refused.length ? ` Skipped ${refused.length}: ${refused[0]}` : "";
  return `${done}: ${counted(collection, problems.length - refused.length)}.${rest}`;
}

export function askDelete(collection, ids) {
  const what = ids.length > 1 ? counted(collection, ids.length) : `"${titleOf(collection, state[collection.name][ids[0]])}"`;
  confirmDelete(what, () => {
    ui.toast = report(collection, ids.map((id) => remove(collection, id)), "Deleted");
    ui.chosen = ids.filter((id) => id in state[collection.name]);
  });
}

// Gives the problem, if there is one. What is added again raises its quantity; what is moved in again is numbered.
function apply(collection, id, action) {
  const item = state[collection.name][id];
  const title = titleOf(collection, item);
  if (!isOffered(action, item)) return `"${title}" is not ready for ${action.label}.`;
  const target = app.schema.collections[action.add_to];
  const twin = target && !action.remove && Object.values(state[target.name]).find((other) => titleOf(target, other) === title);
  const quantity = twin && target.total.find((name) => !(name in collection.fields) && target.fields[name].type === "number" && target.fields[name].default === 1);
  if (twin && !quantity) return `"${title}" is already in ${target.label}.`;
  const problem = action.remove && remove(collection, id);
  if (problem) return problem;
  for (const [path, amount] of Object.entries(action.add)) {
    const [name, link] = path.split(".").reverse();
    const owner = link ? state[collection.fields[link].to][item[link]] : item;
    if (owner) owner[name] += typeof amount === "number" ? amount : amount[0] === "-" ? -item[amount.slice(1)] : item[amount];
  }
  Object.assign(item, structuredClone(action.set));
  if (twin) twin[quantity] += 1;
  else if (target) {
    let free = title;
    for (let number = 2; isTaken(target, free); number++) free = `${title} (${number})`;
    kit.add(state[target.name], blank(target, { ...item, [fieldsOf(target)[0].name]: free }));
  }
}

export function perform(collection, ids, action) {
  const done = action.add_to ? `Added to ${app.schema.collections[action.add_to].label}` : "Done";
  ui.toast = report(collection, ids.map((id) => apply(collection, id, action)), done);
}

const holds = (item, values) => Object.entries(values).every(([name, value]) => String(item[name]) === String(value));
const isOffered = (action, item) => holds(item, action.when);
export const applies = (action, item) => isOffered(action, item) && (action.add_to || action.remove || !holds(item, action.set));
