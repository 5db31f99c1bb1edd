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
    if (!isDate(draft.date)) return dateProblem("the date", draft.date);
    if (draft.end <= draft.start) return "The event must end after it starts.";
    kit.request("Saving…", "Event saved.", () => (id ? (state.events[id] = draft) : kit.add(state.events, draft)));
  };
  const remove = () => confirmDelete(`"${draft.title}"`, () => delete state.events[id]);
  openDialog(id ? "Edit event" : "New event", body, { save, extra: id && button("Delete event", remove, "danger") });
}

// The event keeps its place under the pointer, to the nearest half hour. By its lower edge, only its end moves.
function lift(start, { id }) {
  const event = state.events[id];
  const [from, to, isResizing] = [minutes(event.start), minutes(event.end), start.target.matches(".edge")];
  const depth = ({ y }) => y - document.querySelector(".week").getBoundingClientRect().top;
  const grabbedAt = depth(start);
  const move = (pointer) => {
    const by = 30 * Math.round((depth(pointer) - grabbedAt) / SLOT_PIXELS);
    const column = [...document.querySelectorAll(".day")].findLastIndex((day) => day.getBoundingClientRect().left <= pointer.x);
    const moved = clock(from + Math.max(-from, Math.min(1440 - to, by)));
    ui.lifted = isResizing
      ? { id, end: clock(Math.min(1440, Math.max(Math.min(to, from + 30), to + by))) }
      : { id, date: addDays(ui.monday, Math.max(0, column)), start: moved, end: endAfterMove(event, moved) };
  };
  const drop = () => {
    const { id: _, ...timing } = ui.lifted;
    Object.assign(event, timing);
    ui.lifted = null;
  };
  kit.drag(start, { move, drop });
}

// Dragging over free time makes an event that long.
function sweep(press, date, first) {
  const { top } = press.currentTarget.getBoundingClientRect();
  const move = ({ y }) => {
    const ends = [minutes(first), Math.max(0, Math.min(1410, minutes(first) + 30 * Math.floor((y - top) / SLOT_PIXELS)))];
    ui.swept = { date, start: clock(Math.min(...ends)), end: clock(Math.max(...ends) + 30) };
  };
  kit.drag(press, { move, drop: () => (edit(null, ui.swept), (ui.swept = null)) });
}

// Gives each of a day's events, which are sorted by start, a lane among those that it overlaps.
function inLanes(events) {
  let laneEnds = [];
  return events.map((event) => {
    if (laneEnds.every((end) => end <= event.start)) laneEnds = [];
    const free = laneEnds.findIndex((end) => end <= event.start);
    const lane = free < 0 ? laneEnds.length : free;
    laneEnds[lane] = event.end;
    return { ...event, lane, lanes: laneEnds };
  });
}

function dayColumn(date) {
  const events = shownEvents()
    .map((event) => (event.id === ui.lifted?.id ? { ...event, ...ui.lifted } : event))
    .filter((event) => event.date === date)
    .sort(byField("start"));
  const block = (event) => {
    const width = 96 / event.lanes.length;
    const [top, bottom] = [event.start, event.end].map((time) => (minutes(time) / 30) * SLOT_PIXELS);
    const place = `top: ${top}px; height: ${bottom - top}px; left: ${event.lane * width}%; width: ${width}%`;
    const handlers = { onclick: () => edit(event.id), onpointerdown: (start) => lift(start, event) };
    return h(".event", { style: `${place}; background: ${colourOf(event.calendar)}`, classes: { lifted: event.id === ui.lifted?.id }, ...handlers },
      h(".clip", h("b", event.title)),
      bottom - top > SLOT_PIXELS && h(".clip", `${event.start} – ${event.end}`),
      h(".edge"));
  };
  const slot = (start) => {
    const onclick = () => edit(null, { date, start, end: clock(Math.min(1440, minutes(start) + 60)) });
    const swept = ui.swept?.date === date && ui.swept.start <= start && start < ui.swept.end;
    return h(".slot", { "aria-label": `${date} ${start}`, classes: { swept }, onclick, onpointerdown: (press) => sweep(press, date, start) });
  };
  return h(".day", SLOTS.map(slot), inLanes(events).map(block));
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
