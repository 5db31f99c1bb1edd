const cardsIn = (column) => itemsOf(state.cards).filter((card) => card.column === column && !card.archived).sort(byField("rank"));
const lastRank = (column) => (cardsIn(column).at(-1)?.rank ?? 0) + 1;

function edit(id) {
  const draft = structuredClone(state.cards[id]);
  const labelEntry = (label) => ({ label, on: draft.labels.includes(label), act: () => (draft.labels = toggled(draft.labels, label)) });
  const item = ([text, done]) => h(".row", checkbox("Tick", done, () => (draft.checklist[text] = !done)), text);
  const body = () => [
    input("Title", draft, "title"),
    input("Description", draft, "description", { tag: "textarea", rows: 3 }),
    field("Column", dropdown("Column", draft, "column", state.columns)),
    field("Assignee", dropdown("Assignee", draft, "assignee", ["", ...state.people], (name) => name || "Nobody")),
    field("Due", input("YYYY-MM-DD", draft, "due")),
    field("Labels", h(".row", draft.labels.map(chip), button("Edit labels", (event) => openMenu(event, state.labels.map(labelEntry))))),
    field("Checklist", h("div", Object.entries(draft.checklist).map(item))),
  ];
  const save = () => {
    if (!draft.title.trim()) return "A card needs a title.";
    if (draft.due && !isDate(draft.due)) return dateProblem("the date", draft.due);
    if (draft.column !== state.cards[id].column) draft.rank = lastRank(draft.column);
    state.cards[id] = draft;
  };
  const archive = () => {
    state.cards[id].archived = true;
    Object.assign(ui, { dialog: null, toast: "Card archived." });
  };
  openDialog("Card", body, { save, extra: button("Archive", archive, "danger") });
}

function showArchive() {
  const row = ({ id, title }) => h(".row", h("span.grow", title), button("Restore", () => (state.cards[id].archived = false)));
  const rows = () => itemsOf(state.cards).filter((card) => card.archived).map(row);
  openDialog("Archived cards", () => (rows().length ? rows() : empty("Nothing is archived.")), { action: "Close" });
}

function lift(start, id) {
  const columnAt = (x) => [...document.querySelectorAll(".column")].find((node) => x < node.getBoundingClientRect().right + 7);
  const move = ({ x, y }) => (ui.lifted = { id, x, y, column: columnAt(x)?.dataset.name });
  const drop = ({ x, y }) => {
    const { column } = ui.lifted;
    ui.lifted = null;
    if (!column) return;
    const isBelow = (node) => node.dataset.id !== id && node.getBoundingClientRect().y + node.offsetHeight / 2 > y;
    const next = state.cards[[...columnAt(x).querySelectorAll(".card")].find(isBelow)?.dataset.id];
    const previous = next && cardsIn(column).findLast((card) => card.rank < next.rank);
    Object.assign(state.cards[id], { column, rank: next ? ((previous?.rank ?? next.rank - 1) + next.rank) / 2 : lastRank(column) });
  };
  kit.drag(start, { move, drop });
}

function cardView({ id, title, labels, due, checklist, assignee }) {
  const ticks = Object.values(checklist);
  const handlers = { onclick: () => edit(id), onpointerdown: (event) => lift(event, id) };
  return h(".card", { "data-id": id, classes: { lifted: ui.lifted?.id === id }, ...handlers },
    h("div", title),
    h(".row",
      labels.map(chip),
      due && h("small", formatDate(due)),
      ticks.length > 0 && h("small", `${ticks.filter(Boolean).length}/${ticks.length}`),
      h(".grow"),
      assignee && avatar(assignee)));
}

function adder(column) {
  if (ui.adding?.column !== column) return button([icon("plus"), "Add a card"], () => (ui.adding = { column, title: "" }));
  const add = () => {
    const card = { title: ui.adding.title.trim(), column, rank: lastRank(column), description: "", assignee: "", due: "" };
    if (card.title) kit.add(state.cards, { ...card, labels: [], checklist: {}, archived: false });
    ui.adding = null;
  };
  return [
    input("Card title", ui.adding, "title", { mount: focusNow, onenter: add }),
    h(".row", button("Add card", add, "primary"), iconButton("close", "Cancel", () => (ui.adding = null))),
  ];
}

function columnView(name) {
  const cards = cardsIn(name).filter((card) => matchesSearch(card.title, card.assignee, ...card.labels));
  return h(".column", { "data-name": name, classes: { over: ui.lifted?.column === name } },
    h(".row", h("b.grow", name), h("span.muted", cards.length)),
    h(".scroll", cards.map(cardView)),
    adder(name));
}

export default {
  ui: () => ({}),
  view() {
    const { id, x, y } = ui.lifted ?? {};
    return shell({ name: "Task board", logo: "board", search: "Filter cards" },
      h(".toolbar", h("h2.grow", state.title), button([icon("archive"), "Archived cards"], showArchive)),
      h(".columns", state.columns.map(columnView)),
      id && h(".ghost", { style: `left: ${x - 40}px; top: ${y - 20}px` }, cardView(state.cards[id])));
  },
};
