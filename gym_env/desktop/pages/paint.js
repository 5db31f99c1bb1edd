// The state is {image: a PNG as a data URL, colours: {name: "#rrggbb"}}.
const TOOLS = ["Brush", "Line", "Rectangle", "Ellipse", "Fill", "Eraser"];
let canvas, pen;

function mount(node) {
  const image = Object.assign(new Image(), { src: state.image });
  const paintOnceLoaded = () => {
    if (!image.complete) return setTimeout(paintOnceLoaded, 1); // The desktop waits for timers, not for onload.
    canvas = Object.assign(node, { width: image.width, height: image.height });
    pen = canvas.getContext("2d", { willReadFrequently: true });
    pen.drawImage(image, 0, 0);
  };
  paintOnceLoaded();
}

const snapshot = () => pen.getImageData(0, 0, canvas.width, canvas.height);
const keep = () => (state.image = canvas.toDataURL());

function undo() {
  if (!ui.undo.length) return;
  pen.putImageData(ui.undo.pop(), 0, 0);
  keep();
}

function flood([x, y]) {
  const image = snapshot();
  const pixels = new Uint32Array(image.data.buffer);
  const { width } = canvas;
  const old = pixels[y * width + x];
  pen.fillRect(x, y, 1, 1);
  const [colour] = new Uint32Array(pen.getImageData(x, y, 1, 1).data.buffer);
  for (const todo = old === colour ? [] : [y * width + x]; todo.length; ) {
    const at = todo.pop();
    if (pixels[at] !== old) continue;
    pixels[at] = colour;
    todo.push(at - width, at + width);
    if (at % width) todo.push(at - 1);
    if ((at + 1) % width) todo.push(at + 1);
  }
  pen.putImageData(image, 0, 0);
}

function trace(points) {
  const [[x0, y0], [x1, y1]] = [points[0], points.at(-1)];
  pen.beginPath();
  if (ui.tool === "Rectangle") pen.rect(x0, y0, x1 - x0, y1 - y0);
  else if (ui.tool === "Ellipse") pen.ellipse((x0 + x1) / 2, (y0 + y1) / 2, Math.abs(x1 - x0) / 2, Math.abs(y1 - y0) / 2, 0, 0, 7);
  else {
    pen.moveTo(x0 - 0.01, y0); // So that a click leaves a dot.
    for (const point of ui.tool === "Line" ? [points.at(-1)] : points) pen.lineTo(...point);
    return pen.stroke();
  }
  pen.fill();
}

function press(start) {
  if (start.button !== 0) return;
  const { left, top } = canvas.getBoundingClientRect();
  const place = ({ x, y }) => [Math.floor(x - left), Math.floor(y - top)];
  const [before, points] = [snapshot(), [place(start)]];
  const colour = ui.tool === "Eraser" ? "white" : state.colours[ui.colour];
  Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineCap: "round", lineJoin: "round" });
  pen.lineWidth = ui.tool === "Eraser" ? ui.width * 4 : ui.width;
  ui.undo = [...ui.undo.slice(-9), before];
  ui.tool === "Fill" ? flood(points[0]) : trace(points);
  keep();
  const move = (event) => {
    points.push(place(event));
    pen.putImageData(before, 0, 0);
    trace(points);
  };
  if (ui.tool !== "Fill") kit.drag(start, { move, drop: keep });
}

export default {
  ui: () => ({ tool: "Brush", colour: Object.keys(state.colours)[0], width: 6, undo: [] }),
  keydown: (event) => event.ctrlKey && event.key === "z" && undo(),
  view() {
    const tool = (name) => button([icon(name.toLowerCase()), name], () => (ui.tool = name), ui.tool === name ? "primary" : "plain");
    const swatch = ([name, colour]) =>
      h("button.swatch", { "aria-label": name, style: `background: ${colour}`, classes: { on: ui.colour === name }, onclick: () => (ui.colour = name) });
    return shell({ name: "Paint", logo: "brush" },
      h(".toolbar",
        iconButton("reply", "Undo", undo),
        TOOLS.map(tool),
        dropdown("Width", ui, "width", [2, 6, 12, 24], (width) => `${width} px`),
        h(".grow"),
        Object.entries(state.colours).map(swatch)),
      h(".scroll.easel", h("canvas", { mount, onpointerdown: press })));
  },
};
