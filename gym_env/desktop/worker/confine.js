// Keeps the agent inside the app: the page gets every event, but the browser acts only on those that edit or move.
(() => {
  const MOVES = /^(Arrow(Left|Right|Up|Down)|Home|End|Backspace|Delete|Insert|Control|Shift)$/;

  function leavesApp({ key, ctrlKey, altKey, metaKey, shiftKey }) {
    if (altKey || metaKey) return ctrlKey || !/^Arrow(Left|Right)$/.test(key);
    if (!ctrlKey) return (/^F\d+$/.test(key) && key !== "F5") || (shiftKey && key === "Escape");
    if (shiftKey) return key === "Delete" || !(MOVES.test(key) || /^[vz]$/i.test(key));
    return !(MOVES.test(key) || /^[acvxyzr]$/i.test(key) || (/^[biu]$/i.test(key) && editingRichText()));
  }

  const editingRichText = () => document.activeElement?.isContentEditable;

  // Runs `react` after the page's own listeners, wherever they stop the event: editors skip cancelled events.
  function afterPage(type, applies, react = (event) => event.preventDefault()) {
    const watch = (event) => {
      if (!event.isTrusted || !applies(event)) return;
      const finish = (seen) => seen === event && react(event);
      addEventListener(type, finish, { once: true, passive: false });
      for (const method of ["stopPropagation", "stopImmediatePropagation"]) {
        event[method] = () => {
          Event.prototype[method].call(event);
          react(event);
        };
      }
    };
    addEventListener(type, watch, { capture: true, passive: false });
  }

  // The worker's empty wheel gestures are not meant for the page.
  addEventListener("wheel", (event) => event.deltaX || event.deltaY || event.stopImmediatePropagation(), true);

  afterPage("keydown", leavesApp);
  afterPage("contextmenu", () => true);
  afterPage("wheel", (event) => event.ctrlKey);

  // There is one tab, so what asks for another opens in this one.
  const linkOf = (event) => event.composedPath().find((node) => node.matches?.("a[href]:not([download])"));
  const wantsTab = (event) =>
    linkOf(event) && (event.button === 1 || event.ctrlKey || event.shiftKey || linkOf(event).target === "_blank");
  function openHere(event) {
    if (!event.defaultPrevented) location.assign(linkOf(event).href);
    event.preventDefault();
  }
  afterPage("click", wantsTab, openHere);
  afterPage("auxclick", (event) => event.button === 1 && wantsTab(event), openHere);
  window.open = (url) => (url && location.assign(url), null);
  window.close = () => {};

  navigation.addEventListener("navigate", (event) => {
    const { protocol, port } = new URL(event.destination.url);
    if (window === top && (protocol !== "http:" || port !== location.port)) event.preventDefault();
  });
})();
