// How each type of field is shown and edited.
import { amount, applies, askDelete, blank, fieldsOf, isTaken, least, linked, perform, titleOf } from "./records.js";

const SLIDER_PIXELS = 200;
const alone = (act) => (event) => (event.stopPropagation(), act(event));

function stars(part, owner, label) {
  const star = (value) => {
    const props = { classes: { on: value <= owner[part.name] } };
    const onclick = alone(() => (owner[part.name] = owner[part.name] === value ? 0 : value));
    return h("span", label ? { ...props, "aria-label": `${label}: ${value}`, onclick } : props, icon("star"));
  };
  return h("span.stars", Array.from({ length: part.max }, (_, index) => star(index + 1)));
}

function slider(part, owner, label) {
  const { name, min, max, step } = part;
  const onpointerdown = (start) => {
    const { left } = start.currentTarget.getBoundingClientRect();
    const move = ({ x }) => {
      const share = Math.min(1, Math.max(0, (x - left) / SLIDER_PIXELS));
      owner[name] = min + step * Math.round((share * (max - min)) / step);
    };
    move(start);
    kit.drag(start, { move });
  };
  const style = `width: ${SLIDER_PIXELS}px; --share: ${(100 * (owner[name] - min)) / (max - min)}%`;
  return h(".row", h(".slider", { "aria-label": label, style, onpointerdown, onclick: alone(() => {}) }), amount(part, owner[name]));
}

export function stepper(part, owner, label) {
  const change = (by) => () => (owner[part.name] = Math.max(Math.min(least(part), owner[part.name]), owner[part.name] + by));
  return h(".stepper.row", iconButton("minus", `Less: ${label}`, change(-1)), h("b", owner[part.name]), iconButton("plus", `More: ${label}`, change(1)));
}

export function shown(part, value) {
  switch (part.type) {
    case "choice": return value && (value.includes(" ") && part.options.length > 5 ? value : chip(value));
    case "tags": return h("span.row.tags", value.map(chip));
    case "toggle": return value ? h("span.yes.row", icon("check")) : h("span.muted", "–");
    case "date": return value && `${formatDate(value)}, ${value.slice(0, 4)}`;
    case "link": return h("span.link", linked(part, value));
    case "rating": return stars(part, { [part.name]: value });
    case "comments": return h("span.muted.row", icon("chat"), value.length);
    case "number": case "slider": return amount(part, value);
    default: return value;
  }
}

export const isTyped = (part) => ["text", "note", "number", "date"].includes(part.type);

// It changes `owner` at once.
export function control(part, owner, label = part.label) {
  const { name, type, options } = part;
  if (part.readonly) return h("span", shown(part, owner[name]));
  const tagEntry = (tag) => ({ label: tag, on: owner[name].includes(tag), act: () => (owner[name] = toggled(owner[name], tag)) });
  switch (type) {
    case "choice": return dropdown(label, owner, name, options);
    case "link": return dropdown(label, owner, name, ["", ...Object.keys(state[part.to])], (key) => linked(part, key) || "None");
    case "toggle": return h("button.switch", { type: "button", "aria-label": label, classes: { on: owner[name] }, onclick: alone(() => (owner[name] = !owner[name])) });
    case "tags": return h(".row.wrap", owner[name].map(chip), iconButton("label", label, (event) => openMenu(event, options.map(tagEntry))));
    case "rating": return stars(part, owner, label);
    case "slider": return slider(part, owner, label);
    case "comments": return thread(part, owner);
    case "note": return input(label, owner, name, { tag: "textarea", rows: 2 });
    default: return input(label, owner, name, { value: String(owner[name]), placeholder: type === "date" ? "YYYY-MM-DD" : "" });
  }
}

// What has been typed under an item's comments, by field.
const unposted = (owner) => ui.unposted.get(owner) ?? ui.unposted.set(owner, {}).get(owner);

function post(owner, name) {
  const text = unposted(owner)[name]?.trim();
  if (text) owner[name] = [...owner[name], { author: state.me, text }];
  unposted(owner)[name] = "";
}

function thread({ name, label }, owner) {
  const [typed, send] = [unposted(owner), () => post(owner, name)];
  return h(".thread",
    owner[name].map(({ author, text }) => h(".comment.row", avatar(author), h(".grow", h("b", author), h(".text", text)))),
    h(".row", input(`Add to ${label.toLowerCase()}`, typed, name, { onenter: send, value: typed[name] ?? "" }), button("Post", send)));
}

// Gives the problem, or turns what was typed into the fields' values. What was not changed is not questioned.
function tidy(collection, draft, before, id) {
  for (const part of fieldsOf(collection).filter((each) => isTyped(each) && draft[each.name] !== before[each.name])) {
    const { name, type, label } = part;
    const text = String(draft[name]).trim();
    if (type === "number" && !/^-?\d{1,15}$/.test(text)) return `${label} must be a whole number.`;
    if (type === "number" && Number(text) < least(part)) return `${label} cannot be less than ${least(part)}.`;
    if (type === "date" && text && !isDate(text)) return dateProblem(label, text);
    draft[name] = type === "number" ? Number(text) : text;
  }
  if (!titleOf(collection, draft)) return `${fieldsOf(collection)[0].label} cannot be empty.`;
  if (isTaken(collection, titleOf(collection, draft), id)) return `Another ${collection.item} has that name.`;
}

export function edit(collection, id) {
  const items = state[collection.name];
  const inOpenGroup = ui.group && !collection.fields[collection.group].readonly ? { [collection.group]: ui.group } : {};
  const before = id ? items[id] : blank(collection, inOpenGroup);
  const draft = structuredClone(before);
  const parts = fieldsOf(collection).filter((part) => part.type !== "picture" && (id || !part.readonly));
  Object.assign(unposted(draft), unposted(before));
  const save = () => {
    const problem = tidy(collection, draft, before, id);
    if (problem) return problem;
    for (const name in unposted(draft)) post(draft, name);
    id ? (items[id] = draft) : kit.add(items, draft);
    ui.toast = "Saved.";
  };
  const extra = id && collection.delete && button(`Delete ${collection.item}`, () => askDelete(collection, [id]), "danger");
  openDialog(`${id ? "Edit" : "New"} ${collection.item}`, () => parts.map((part) => field(part.label, control(part, draft))), { save, extra });
}

export const actionButtons = (collection, item) =>
  collection.actions.filter((action) => applies(action, item)).map((action) => {
    const onclick = alone(() => perform(collection, [item.id], action));
    return h("button.action", { type: "button", "aria-label": `${action.label}: ${titleOf(collection, item)}`, onclick }, action.label);
  });
