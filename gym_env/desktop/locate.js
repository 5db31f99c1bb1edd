// Finds a script's target: {point}, or {scroll} if it is out of view, or null.
function locate({ text, near, css, offset }) {
  const tidy = (words) => (words ?? "").replace(/\s+/g, " ").trim();
  const whole = (element) => ({ element, box: element.getBoundingClientRect() });

  function inText(node, words) {
    const range = new Range();
    const start = node.data.indexOf(words);
    range.selectNodeContents(node);
    if (start >= 0) {
      range.setStart(node, start);
      range.setEnd(node, start + words.length);
    }
    const box = range.getClientRects()[0] ?? new DOMRect();
    const { left, right } = node.parentElement.getBoundingClientRect(); // Long text is often clipped.
    const visible = new DOMRect(box.x, box.y, Math.min(box.right, right) - Math.max(box.left, left), box.height);
    return { element: node.parentElement, box: visible };
  }

  // Exact matches, then matches within a longer text.
  function showing(words) {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    const labelled = [...document.querySelectorAll("[aria-label], [placeholder], input[type=submit]")].filter((element) =>
      [element.ariaLabel, element.placeholder, element.type === "submit" && element.value].includes(words),
    );
    const exact = nodes.filter((node) => tidy(node.data) === words).map((node) => inText(node, words));
    const partial = nodes.filter((node) => node.data.includes(words)).map((node) => inText(node, words));
    return [[...labelled.map(whole), ...exact], partial].map((matches) => matches.filter(isShown));
  }

  const isShown = ({ element, box }) => box.width > 0 && element.checkVisibility({ visibilityProperty: true });

  function stepsToShared(element, anchors) {
    let steps = 0;
    for (; !anchors.some((anchor) => element.contains(anchor.element)); element = element.parentElement) steps++;
    return steps;
  }

  function reach({ element, box }) {
    const [dx, dy] = offset ?? [box.width / 2, box.height / 2];
    const [x, y] = [Math.floor(box.x + dx), Math.floor(box.y + dy)];
    const hit = document.elementFromPoint(x, y);
    if (hit && element.contains(hit)) return { point: [x, y] };
    for (let pane = element.parentElement; pane; pane = pane.parentElement) {
      const isPage = pane === document.documentElement;
      const scrolls = pane.scrollHeight > pane.clientHeight && (isPage || /auto|scroll/.test(getComputedStyle(pane).overflowY));
      const view = isPage ? new DOMRect(0, 0, innerWidth, innerHeight) : pane.getBoundingClientRect();
      const middle = { x: Math.floor(view.x + view.width / 2), y: Math.floor(view.y + view.height / 2) };
      if (scrolls && (y < view.top || y >= view.bottom) && pane.contains(document.elementFromPoint(middle.x, middle.y))) {
        return { scroll: { ...middle, dy: Math.round((y - middle.y) / 120) || Math.sign(y - middle.y) } };
      }
    }
    return null; // Something covers it.
  }

  const anchors = near ? showing(near).find((matches) => matches.length) : null;
  if (near && !anchors) return null;
  for (let matches of css ? [[...document.querySelectorAll(css)].map(whole).filter(isShown)] : showing(text)) {
    if (anchors) {
      const steps = matches.map((match) => stepsToShared(match.element, anchors));
      matches = matches.filter((_, index) => steps[index] === Math.min(...steps));
    }
    const reached = matches.map(reach).filter(Boolean);
    if (reached.length) return reached.find((way) => way.point) ?? reached[0];
  }
  return null;
}
