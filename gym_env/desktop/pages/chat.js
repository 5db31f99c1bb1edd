const REACTIONS = ["👍", "🎉", "👀", "✅", "❤️"];

const messagesWhere = (test) => itemsOf(state.messages).filter(test).sort(byField("order"));
const titleOf = ({ name, direct }) => (direct ? name : `#${name}`);
const scrollToEnd = (pane) => (pane.scrollTop = pane.scrollHeight);
const focusComposer = (thread) => kit.afterDraw(() => [...document.querySelectorAll(".composer textarea")].at(thread ? -1 : 0)?.focus());

function enter(channel, thread = null) {
  Object.assign(ui, { channel, thread, search: "" });
  focusComposer(thread);
}

function react(id, emoji) {
  const { reactions } = state.messages[id];
  reactions[emoji] = toggled(reactions[emoji] ?? [], state.me);
  if (!reactions[emoji].length) delete reactions[emoji];
}

function remove(id) {
  for (const gone of messagesWhere((other) => other.id === id || other.thread === id)) delete state.messages[gone.id];
  if (ui.thread === id) ui.thread = null;
}

function hoverTools({ id, author, text, thread, pinned, channel }) {
  const entries = REACTIONS.map((emoji) => ({ label: emoji, act: () => react(id, emoji) }));
  const edit = () => askText("Edit message", "Message", text, (edited) => void (state.messages[id].text = edited), { lines: true });
  return h(".hover",
    iconButton("smile", "Add reaction", (event) => openMenu(event, entries)),
    !thread && iconButton("chat", "Reply in thread", () => enter(channel, id)),
    iconButton("pin", "Pin", () => (state.messages[id].pinned = !pinned), pinned),
    author === state.me && [
      iconButton("brush", "Edit", edit),
      iconButton("trash", "Delete message", () => confirmDelete("this message", () => remove(id))),
    ]);
}

function messageView(message) {
  const { id, author, time, text, reactions, pinned, channel } = message;
  const replies = messagesWhere((other) => other.thread === id).length;
  const place = ui.search.trim() && ` in ${titleOf(state.channels[channel])}`;
  return h(".message", { classes: { pinned } },
    avatar(author),
    h(".grow",
      h("div", h("b", author), " ", h("small", time, place, pinned && " · Pinned")),
      h(".text", text),
      h(".row",
        Object.entries(reactions).map(([emoji, people]) =>
          button(`${emoji} ${people.length}`, () => react(id, emoji), people.includes(state.me) ? "mine" : "plain")),
        replies > 0 && button(replies === 1 ? "1 reply" : `${replies} replies`, () => enter(channel, id)))),
    hoverTools(message));
}

function pane(heading, messages, label, thread) {
  const key = thread ?? ui.channel;
  const post = () => {
    const text = (ui.drafts[key] ?? "").trim();
    if (!text) return;
    const order = Math.max(0, ...itemsOf(state.messages).map((message) => message.order)) + 1;
    const message = { channel: ui.channel, thread, author: state.me, time: state.now, order, text };
    kit.add(state.messages, { ...message, reactions: {}, pinned: false });
    ui.drafts[key] = "";
    focusComposer(thread);
    kit.afterDraw(() => scrollToEnd([...document.querySelectorAll(".pane .scroll")].at(thread ? -1 : 0)));
  };
  return h(".pane", { key },
    h(".toolbar", heading),
    h(".scroll", { mount: scrollToEnd }, messages.length ? messages.map(messageView) : empty("No messages yet.")),
    h(".composer.row",
      input(label, ui.drafts, key, { tag: "textarea", onenter: post, value: ui.drafts[key] ?? "" }),
      button([icon("send"), "Send"], post, "primary")));
}

function conversation() {
  const channel = state.channels[ui.channel];
  const editTopic = () => askText("Edit topic", "Topic", channel.topic, (topic) => void (channel.topic = topic));
  const heading = [
    h("h2", titleOf(channel)),
    h("span.grow.clip.muted", channel.topic),
    !channel.direct && button("Edit topic", editTopic),
  ];
  const threadHeading = [h("h2.grow", "Thread"), iconButton("close", "Close thread", () => enter(ui.channel))];
  const inThread = (message) => message.id === ui.thread || message.thread === ui.thread;
  const inChannel = (message) => message.channel === ui.channel && !message.thread;
  return h(".panes",
    pane(heading, messagesWhere(inChannel), `Message ${titleOf(channel)}`, null),
    ui.thread && pane(threadHeading, messagesWhere(inThread), "Reply", ui.thread));
}

function results() {
  const found = messagesWhere((message) => matchesSearch(message.author, message.text));
  return [h(".toolbar", h("h2", `${found.length} results`)), h(".scroll", found.map(messageView))];
}

function createChannel(typed) {
  const name = typed.replace(/^#/, "").toLowerCase().replace(/\s+/g, "-");
  if (itemsOf(state.channels).some((channel) => channel.name === name)) return "That name is taken.";
  enter(kit.add(state.channels, { name, topic: "", direct: false }));
}

export default {
  ui: () => ({ channel: Object.keys(state.channels)[0], drafts: {} }),
  view() {
    const links = (direct) =>
      itemsOf(state.channels)
        .filter((channel) => channel.direct === direct)
        .map(({ id, name }) => navItem(direct ? "people" : "hash", name, ui.channel === id, () => enter(id)));
    const add = () => askText("Create a channel", "Name", "", createChannel, { action: "Create" });
    const side = [h("h3", "Channels", iconButton("plus", "Add channel", add)), links(false), h("h3", "Direct messages"), links(true)];
    return shell({ name: "Chat", logo: "chat", search: "Search messages", side }, ui.search.trim() ? results() : conversation());
  },
};
