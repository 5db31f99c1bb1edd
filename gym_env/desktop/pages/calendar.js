const SLOT_PIXELS = 26;
const COLOURS = ["#2f6fd0", "#1d8a57", "#8a4fc0", "#b96a00"];
const minutes = (time) => time.slice(0, 2) * 60 + Number(time.slice(3));
const clock = (total) => [Math.floor(total / 60), total % 60].map((part) => String(part).padStart(2, "0")).join(":");
const TIMES = Array.from({ length: 49 }, (_, index) => clock(index * 30));
const SLOTS = TIMES.slice(0, -1);

const addDays = (date, count) => new Date(Date.parse(date) + count * 86_400_000).toISOString().slice(0, 10);
const mondayOf = (date) => addDays(date, -((new Date(date).getUTCDay() + 6) % 7));
const daysFrom = (date, length) => Array.from({ length }, (_, index) => addDays(date, index));
const colourOf = (calendar) => COLOURS[state.calendars.indexOf(calendar) % COLOURS.length];
const endAfterMove = (event, start) => clock(Math.min(1440, minutes(start) + minutes(event.end) - minutes(event.start)));
const shownEvents = () => itemsOf(state.events).filter((event) => !ui.hidden.includes(event.calendar)).sort(byField("start"));

function edit(id, fresh) {
  const draft = { ...(state.events[id] ?? { title: "", location: "", guests: [], calendar: state.calendars[0], ...fresh }) };
  const timing = {
    get start() { return draft.start; },
    set start(start) { Object.assign(draft, { start, end: endAfterMove(draft, start) }); },
  };
  const guestEntry = (label) => ({ label, on: draft.guests.includes(label), act: () => (draft.guests = toggled(draft.guests, label)) });
  const chooseGuest = (event) => openMenu(event, state.people.map(guestEntry));
  const body = () => [
    input("Add title", draft, "title", { mount: focusNow }),
    field("Date", input("YYYY-MM-DD", draft, "date")),
    field("Time", h(".row", dropdown("Start", timing, "start", SLOTS), "to", dropdown("End", draft, "end", TIMES.slice(1)))),
    field("Location", input("Add location", draft, "location")),
    field("Calendar", dropdown("Calendar", draft, "calendar", state.calendars)),
    field("Guests", h(".row", { style: "flex-wrap: wrap" }, draft.guests.map(chip), button("Add guests", chooseGuest))),
  ];
  const save = () => {
    if (!draft.title.trim()) return "Add a title.";
    if (!Date.parse(draft.date) || !/^\d{4}-\d\d-\d\d$/.test(draft.date) || addDays(draft.date, 0) !== draft.date) {
      return "Write the date as YYYY-MM-DD.";
    }
    if (draft.end <= draft.start) return "The event must end after it starts.";
    kit.request("Saving…", "Event saved.", () => (id ? (state.events[id] = draft) : kit.add(state.events, draft)));
  };
  const remove = () => confirmDelete(`"${draft.title}"`, () => delete state.events[id]);
  openDialog(id ? "Edit event" : "New event", body, { save, extra: id && button("Delete event", remove, "danger") });
}

function lift(start, { id }) {
  const event = state.events[id];
  const slotsBelowTop = Math.floor((start.y - start.currentTarget.getBoundingClientRect().top) / SLOT_PIXELS);
  const move = ({ x, y }) => {
    const slot = document.elementsFromPoint(x, y).find((node) => node.matches(".slot"));
    if (!slot) return;
    const [date, time] = slot.ariaLabel.split(" ");
    const latest = 1440 - minutes(event.end) + minutes(event.start);
    const from = clock(Math.min(latest, Math.max(0, minutes(time) - slotsBelowTop * 30)));
    ui.lifted = { id, date, start: from, end: endAfterMove(event, from) };
  };
  const drop = () => {
    const { id: _, ...timing } = ui.lifted ?? {};
    Object.assign(event, timing);
    ui.lifted = null;
  };
  kit.drag(start, { move, drop });
}

function dayColumn(date) {
  const events = shownEvents()
    .map((event) => (event.id === ui.lifted?.id ? { ...event, ...ui.lifted } : event))
    .filter((event) => event.date === date);
  const block = (event) => {
    const overlapping = events.filter((other) => other.start < event.end && event.start < other.end);
    const width = 96 / overlapping.length;
    const [top, bottom] = [event.start, event.end].map((time) => (minutes(time) / 30) * SLOT_PIXELS);
    const place = `top: ${top}px; height: ${bottom - top}px; left: ${overlapping.indexOf(event) * width}%; width: ${width}%`;
    const handlers = { onclick: () => edit(event.id), onpointerdown: (start) => lift(start, event) };
    return h(".event", { style: `${place}; background: ${colourOf(event.calendar)}`, classes: { lifted: event.id === ui.lifted?.id }, ...handlers },
      h(".clip", h("b", event.title)),
      bottom - top > SLOT_PIXELS && h(".clip", `${event.start} – ${event.end}`));
  };
  const slot = (start) => {
    const onclick = () => edit(null, { date, start, end: clock(Math.min(1440, minutes(start) + 60)) });
    return h(".slot", { "aria-label": `${date} ${start}`, onclick });
  };
  return h(".day", SLOTS.map(slot), events.map(block));
}

function week() {
  const days = daysFrom(ui.monday, 7);
  const head = (date) =>
    h("div", { classes: { today: date === state.today } }, weekdayOf(date).toUpperCase(), h("b", Number(date.slice(8))));
  return [
    h(".heads", h("div"), days.map(head)),
    h(".scroll", { key: "week", mount: (node) => (node.scrollTop = 15 * SLOT_PIXELS) },
      h(".week", h("div", SLOTS.filter((_, index) => index % 2 === 0).map((time) => h(".hour", time))), days.map(dayColumn))),
  ];
}

function results() {
  const found = shownEvents().filter((event) => matchesSearch(event.title, event.location, ...event.guests)).sort(byField("date"));
  const row = ({ id, date, start, end, title, calendar }) =>
    h(".result.row", { onclick: () => edit(id) },
      h("span.dot", { style: `background: ${colourOf(calendar)}` }),
      h("span.muted", `${weekdayOf(date)}, ${formatDate(date)}, ${start} – ${end}`),
      h("b", title));
  return h(".scroll", found.length ? found.map(row) : empty("No events match."));
}

function month() {
  const first = `${addDays(ui.monday, 3).slice(0, 8)}01`;
  const cell = (date) => {
    const classes = { shown: mondayOf(date) === ui.monday, today: date === state.today, muted: date.slice(0, 7) !== first.slice(0, 7) };
    return h("span", { classes, onclick: () => (ui.monday = mondayOf(date)) }, Number(date.slice(8)));
  };
  return h(".month", [..."MTWTFSS"].map((letter) => h("span.muted", letter)), daysFrom(mondayOf(first), 42).map(cell));
}

export default {
  ui: () => ({ monday: mondayOf(state.today), hidden: [] }),
  view() {
    const side = [
      button([icon("plus"), "Create"], () => edit(null, { date: state.today, start: "09:00", end: "10:00" }), "primary"),
      month(),
      h("h3", "My calendars"),
      state.calendars.map((name) =>
        h(".row", { style: `--accent: ${colourOf(name)}` },
          checkbox(`Show ${name}`, !ui.hidden.includes(name), () => (ui.hidden = toggled(ui.hidden, name))), name)),
    ];
    const tools = [
      button("Today", () => (ui.monday = mondayOf(state.today))),
      iconButton("left", "Previous week", () => (ui.monday = addDays(ui.monday, -7))),
      iconButton("right", "Next week", () => (ui.monday = addDays(ui.monday, 7))),
      h("h2", `${monthOf(addDays(ui.monday, 3))} ${addDays(ui.monday, 3).slice(0, 4)}`),
    ];
    return shell({ name: "Calendar", logo: "calendar", search: "Search events", tools, side }, ui.search.trim() ? results() : week());
  },
};
