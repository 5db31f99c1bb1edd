// What every mock app is built on. An app is a view of `state` (what tasks score) and `ui` (what is merely open or
// selected). Handlers change either in place, and the view is drawn again before the next event. An app keeps nothing
// anywhere else, so replacing the two is a whole reset.
//
// NAME.js exports {view(), ui(), derive?(), leave?(), configure?(settings)} and any of keydown, copy, cut and paste, which
// get the events that no field or dialog takes. `derive` brings computed parts of the state up to date, and `leave` saves
// what a reload would lose. NAME.css styles the app, and NAME/ holds its other modules.
let state, ui;

// h("button.primary", {onclick}, "Save"). Text is only ever set as text.
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const hasProps = children[0]?.constructor === Object && !children[0].tag;
  const { classes: flags = {}, ...props } = hasProps ? children.shift() : {};
  props.class = [...classes, ...Object.keys(flags).filter((name) => flags[name])].join(" ");
  const shown = (child) => (child?.tag ? child : child || child === 0 ? String(child) : "");
  return { tag: tag || "div", props, children: children.flat(Infinity).map(shown) };
}

const kit = (() => {
  const SVG = new Set(["svg", "path"]);
  const SERVER_DELAY = 150;
  let app, appStyles, drawing, afterDraw = [];

  function dispatch(event) {
    // Removing a focused element blurs it, and the browser's undo can reach a removed one.
    if (drawing || !event.currentTarget.isConnected) return;
    const handler = event.currentTarget.drawn.props[`on${event.type}`];
    if (!handler) return;
    handler(event);
    draw();
  }

  function create(wanted) {
    if (!wanted.tag) return document.createTextNode(wanted);
    const { tag, props } = wanted;
    const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
    if (props.mount) afterDraw.push(() => props.mount(node));
    return node;
  }

  function patch(parent, node, wanted) {
    if (!node || node.drawn?.tag !== wanted.tag || node.drawn?.props.key !== wanted.props?.key) {
      const fresh = create(wanted);
      node ? node.replaceWith(fresh) : parent.append(fresh);
      node = fresh;
    }
    if (!wanted.tag) {
      if (node.data !== wanted) node.data = wanted;
      return;
    }
    const before = node.drawn?.props ?? {};
    for (const name in { ...before, ...wanted.props }) {
      const value = wanted.props[name];
      if (name === "value") node.value !== value && (node.value = value ?? "");
      else if (name.startsWith("on")) name in before || node.addEventListener(name.slice(2), dispatch);
      else if (value === before[name] || name === "mount" || name === "key") continue;
      else if (value == null || value === false) node.removeAttribute(name);
      else node.setAttribute(name, value);
    }
    node.drawn = wanted;
    if (wanted.props.contenteditable) return; // Its children are the user's.
    const nodes = [...node.childNodes];
    wanted.children.forEach((child, index) => patch(node, nodes[index], child));
    for (const extra of nodes.slice(wanted.children.length)) extra.remove();
  }

  function draw() {
    drawing = true;
    patch(document.body, document.body.firstElementChild, h(".root", app.view(), ...overlays()));
    drawing = false;
    for (const job of afterDraw.splice(0)) job();
  }

  // appearance.py says what there is to choose. With none, an app has its standard look.
  function dress(appearance) {
    const { style, dataset } = document.documentElement;
    const { theme = "", side = "", accent, font, ...sizes } = appearance ?? {};
    Object.assign(dataset, { theme, side });
    style.cssText = "";
    if (!appearance) return;
    style.setProperty("--accent", accent);
    style.setProperty("--font", JSON.stringify(font));
    for (const [name, pixels] of Object.entries(sizes)) style.setProperty(`--${name.replace("_", "-")}`, `${pixels}px`);
  }

  function restartView() {
    ui = { search: "", ...app.ui() };
    getSelection().empty();
    document.body.replaceWith(document.createElement("body"));
    draw();
  }

  const isForApp = ({ type, target }) => app?.[type] && !ui.dialog && !target.matches?.("input, textarea");

  addEventListener("keydown", (event) => {
    if (event.key === "F5" || (event.ctrlKey && event.key.toLowerCase() === "r")) {
      event.preventDefault(); // The state lives in the page, so a reload restarts the view alone.
      app.leave?.();
      return restartView();
    }
    if (event.key === "Escape" && (ui.menu || ui.dialog)) ui[ui.menu ? "menu" : "dialog"] = null;
    else if (ui.menu || !isForApp(event)) return;
    else app.keydown(event);
    draw();
  });
  for (const type of ["copy", "cut", "paste"]) addEventListener(type, (event) => isForApp(event) && (app[type](event), draw()));

  return {
    async open(name, initial, settings, appearance) {
      const [code, styles] = await Promise.all([import(`../${name}.js`), import(`../${name}.css`, { with: { type: "css" } })]);
      document.adoptedStyleSheets = [...document.adoptedStyleSheets.filter((sheet) => sheet !== appStyles), styles.default];
      [app, appStyles, state] = [code.default, styles.default, initial];
      dress(appearance);
      app.configure?.(settings);
      restartView();
    },
    dump() {
      app.derive?.();
      return state;
    },
    derived(other) {
      const shown = state;
      state = other;
      app.derive?.();
      state = shown;
      return other;
    },
    draw,
    afterDraw: (job) => afterDraw.push(job),

    // Stores a new item under a free key, and returns the key.
    add(collection, item) {
      let number = 1;
      while (`new${number}` in collection) number++;
      collection[`new${number}`] = item;
      return `new${number}`;
    },

    // Feedback at once and the result a moment later, as with a real server.
    request(waiting, finished, change) {
      const askedIn = state;
      ui.toast = waiting;
      setTimeout(() => {
        if (state !== askedIn) return;
        change();
        ui.toast = finished;
        draw();
      }, SERVER_DELAY);
    },

    // From a pointerdown: calls move(event) once the pointer has travelled, and drop(event) on its release.
    drag(start, { move, drop }) {
      if (start.button !== 0) return;
      const until = new AbortController();
      let moved = false;
      const follow = (event) => {
        moved ||= Math.hypot(event.x - start.x, event.y - start.y) > 4;
        if (!moved) return;
        move(event);
        draw();
      };
      const finish = (event) => {
        until.abort();
        if (!moved) return;
        const swallow = (click) => click.timeStamp === event.timeStamp && click.stopPropagation();
        addEventListener("click", swallow, { capture: true, once: true });
        drop?.(event);
        draw();
      };
      addEventListener("pointermove", follow, { signal: until.signal });
      addEventListener("pointerup", finish, { signal: until.signal });
    },
  };
})();

// A collection's items, each with its key as `id`. Change an item through the collection, not through these copies.
const itemsOf = (collection) => Object.entries(collection).map(([id, item]) => ({ ...item, id }));
const byField = (name) => (a, b) => (a[name] > b[name]) - (a[name] < b[name]);
// The words and "quoted phrases" of the search. An item must have them all, in any order.
const searchTerms = () => (ui.search.toLowerCase().match(/(?:"[^"]*"|\S)+/g) ?? []).map((term) => term.replaceAll('"', ""));
const hasTerm = (term, ...texts) => texts.join(" ").toLowerCase().replaceAll('"', "").includes(term);
const matchesSearch = (...texts) => searchTerms().every((term) => hasTerm(term, ...texts));
const toggled = (list, item) => (list.includes(item) ? list.filter((other) => other !== item) : [...list, item].sort());

// Parts of an ISO date in English. Intl would take longer to start than the whole page takes to draw.
const MONTHS = "January February March April May June July August September October November December".split(" ");
const isDate = (text) => /^[12]\d{3}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);
const dateProblem = (label, text) =>
  isDate(text) ? undefined : /^\d{4}-\d\d-\d\d$/.test(text) ? `There is no such day as ${text}.` : `Write ${label} as YYYY-MM-DD.`;
const monthOf = (date) => MONTHS[date.slice(5, 7) - 1];
const weekdayOf = (date) => "Sun Mon Tue Wed Thu Fri Sat".split(" ")[new Date(date).getUTCDay()];
const formatDate = (date) => `${monthOf(date).slice(0, 3)} ${Number(date.slice(8, 10))}`;
