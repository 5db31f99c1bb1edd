// Runs before a page's own scripts, and tells the worker when the page has finished reacting.
(() => {
  const { setTimeout: later, requestAnimationFrame: beforePaint } = window;
  const LONGEST_TIMEOUT = 1000; // Longer ones hide toasts and end sessions; they are not part of a reaction.
  const LONGEST_INTERVAL = 250;
  const pending = new Map();
  // Work that outlasts a whole wait (a clock, a poll, a game loop) is background, and so is the work that it starts.
  let inBackground = false;
  let serial = 0;
  let marker;

  function begin(key) {
    const work = { background: inBackground };
    pending.set(key, work);
    return (finished = true) => {
      inBackground = work.background;
      if (finished) pending.delete(key);
    };
  }

  function trackTimers(start, stop, kind, longest, repeats) {
    const [realStart, realStop] = [window[start], window[stop]];
    window[start] = (callback, ...rest) => {
      if (typeof callback !== "function") return realStart(callback, ...rest);
      let resume = () => (inBackground = true);
      const id = realStart(function (...values) {
        resume(!repeats);
        return callback.apply(this, values);
      }, ...rest);
      if (!(rest[0] > longest)) resume = begin(kind + id);
      return id;
    };
    window[stop] = (id) => {
      pending.delete(kind + id);
      realStop(id);
    };
  }
  trackTimers("setTimeout", "clearTimeout", "timer", LONGEST_TIMEOUT, false);
  trackTimers("setInterval", "clearInterval", "timer", LONGEST_INTERVAL, true);
  trackTimers("requestAnimationFrame", "cancelAnimationFrame", "frame", 0, false);

  function trackPromises(owner, name) {
    const real = owner[name];
    owner[name] = function (...values) {
      return real.apply(this, values).finally(begin(serial++));
    };
  }
  trackPromises(window, "fetch");
  for (const name of ["json", "text", "blob", "arrayBuffer"]) trackPromises(Response.prototype, name);

  const send = XMLHttpRequest.prototype.send;
  XMLHttpRequest.prototype.send = function (...values) {
    const resume = begin(serial++);
    this.addEventListener("loadend", () => resume(), { once: true });
    return send.apply(this, values);
  };

  for (const type of ["pointerdown", "pointerup", "pointermove", "keydown", "keyup", "wheel"]) {
    addEventListener(type, () => (inBackground = false), { capture: true, passive: true });
  }

  const isFinite = (animation) => animation.effect?.getComputedTiming().endTime < Infinity;
  function busy() {
    return (
      [...pending.values()].some((work) => !work.background) ||
      document.fonts.status === "loading" ||
      [...document.images].some((image) => !image.complete && image.loading !== "lazy") ||
      document.getAnimations().some((animation) => animation.playState === "running" && isFinite(animation)) ||
      Array.from({ length: frames.length }, (_, index) => frames[index]).some(frameIsBusy)
    );
  }

  function frameIsBusy(frame) {
    try {
      return frame.document.readyState !== "complete" || frame.__agentlint.busy();
    } catch {
      return false; // Another origin.
    }
  }

  function paint(colour) {
    if (!marker) {
      marker = document.createElement("agentlint-marker");
      marker.popover = "manual";
      marker.style.cssText = "all: initial; position: fixed; inset: 0; width: 1px; height: 1px; pointer-events: none";
    }
    if (!marker.isConnected) document.documentElement.append(marker);
    // Showing it again lifts it over a dialog's backdrop.
    if (document.querySelector(":modal, :popover-open:not(agentlint-marker)")) marker.togglePopover(false);
    marker.togglePopover(true);
    marker.style.background = `#${colour.toString(16)}`;
  }

  // Chromium hands a page its queued input just before a frame.
  const nextFrame = () => new Promise((resolve) => beforePaint(resolve));
  const pause = (milliseconds) => new Promise((resolve) => later(resolve, milliseconds));

  async function settle(colour, patience) {
    const deadline = performance.now() + patience;
    await nextFrame();
    // What is under the pointer is worked out one frame after a change, so it takes two idle frames.
    let idleFrames = busy() ? 0 : 1;
    while (idleFrames < 2 && (idleFrames || performance.now() < deadline)) {
      if (idleFrames) paint(colour ^ 0x800000); // After a frame that changes nothing, the next is slow to come.
      await pause(idleFrames ? 0 : 2); // Even 0 lets queued tasks run, which frames could otherwise starve.
      await nextFrame();
      idleFrames = busy() ? 0 : idleFrames + 1;
    }
    const idle = idleFrames > 0;
    if (!idle) {
      for (const work of pending.values()) work.background = true;
      inBackground = true;
    }
    paint(colour);
    return idle;
  }

  const steadyCaret = new CSSStyleSheet();
  steadyCaret.replaceSync(":root { caret-animation: manual }");
  document.adoptedStyleSheets.push(steadyCaret);
  Object.defineProperty(window, "__agentlint", { value: { settle, busy, nextFrame } });
})();
