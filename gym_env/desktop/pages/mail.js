const FOLDERS = { Inbox: "inbox", Starred: "star", Sent: "send", Drafts: "document", Archive: "archive", Trash: "trash" };

const OPERATORS = new Map(Object.entries({
  from: (mail) => [mail.name, mail.from],
  to: (mail) => [...mail.to, ...mail.cc],
  subject: (mail) => [mail.subject],
  label: (mail) => mail.labels,
  in: (mail) => [mail.folder],
}));

function isFound(mail) {
  const has = (term) => {
    const [, operator, wanted] = term.match(/^(\w+):(.*)/) ?? [];
    if (operator === "is") return [mail.read ? "read" : "unread", mail.starred && "starred"].includes(wanted);
    if (OPERATORS.has(operator)) return hasTerm(wanted, ...OPERATORS.get(operator)(mail));
    return hasTerm(term, mail.name, mail.from, ...mail.to, ...mail.cc, mail.subject, mail.body);
  };
  return searchTerms().every(has) && (mail.folder !== "Trash" || searchTerms().includes("in:trash"));
}

function listed() {
  const inView = (mail) => {
    if (ui.search.trim()) return isFound(mail);
    if (ui.label) return mail.folder !== "Trash" && mail.labels.includes(ui.label);
    return ui.folder === "Starred" ? mail.starred && mail.folder !== "Trash" : mail.folder === ui.folder;
  };
  return itemsOf(state.messages).filter(inView).sort(byField("date")).reverse();
}

const show = (view) => Object.assign(ui, { folder: null, label: null, open: null, chosen: [], search: "" }, view);
const chosenIds = () => (ui.open ? [ui.open] : listed().map((mail) => mail.id).filter((id) => ui.chosen.includes(id)));
const addresses = (text) => text.toLowerCase().split(/[\s,;]+/).filter(Boolean).sort();

function changeChosen(fields, toast) {
  for (const id of chosenIds()) Object.assign(state.messages[id], fields);
  Object.assign(ui, { open: null, chosen: [], toast });
}

// What was typed goes to Drafts. A draft that nobody touched stays as it was.
function closeDraft() {
  const { draft } = ui;
  ui.draft = null;
  if (!draft || Object.entries(draft.opened).every(([name, text]) => draft[name] === text)) return;
  store(draft, "Drafts");
  ui.toast = "Draft saved.";
}

function compose({ id, ...fields }) {
  if (id && id === ui.draft?.id) return;
  closeDraft();
  const opened = { to: "", cc: "", subject: "", body: "", ...fields };
  ui.draft = { id, opened, ...opened };
  kit.afterDraw(() => {
    const box = document.querySelector(fields.to ? ".compose textarea" : ".compose input");
    box.focus();
    box.setSelectionRange(0, 0);
  });
}

function store(draft, folder) {
  const { id, to, cc, subject, body } = draft;
  const mail = { name: state.me, from: state.address, to: addresses(to), cc: addresses(cc), subject, body, folder };
  const { starred = false, labels = [] } = state.messages[id] ?? {};
  const stored = { ...mail, date: state.now, read: true, starred, labels };
  if (folder === "Drafts" && id in state.messages) return void (state.messages[id] = stored);
  delete state.messages[id];
  kit.add(state.messages, stored);
}

function send() {
  const { draft } = ui;
  const wrong = addresses(`${draft.to} ${draft.cc}`).find((address) => !/^[^@]+@[^@]+\.[^@]+$/.test(address));
  draft.problem = wrong ? `"${wrong}" is not an address.` : !addresses(draft.to).length && "Add a recipient.";
  if (draft.problem) return;
  ui.draft = null;
  kit.request("Sending…", "Message sent.", () => store(draft, "Sent"));
}

function composer(draft) {
  const discard = () => {
    delete state.messages[draft.id];
    ui.draft = null;
  };
  return h(".compose", { onkeydown: (event) => event.ctrlKey && event.key === "Enter" && send() },
    h(".row", h("b.grow", "New message"), iconButton("close", "Save and close", closeDraft)),
    input("To", draft, "to"),
    input("Cc", draft, "cc"),
    input("Subject", draft, "subject"),
    input("Message", draft, "body", { tag: "textarea" }),
    h(".row", button("Send", send, "primary"), h(".grow.problem", draft.problem), iconButton("trash", "Discard", discard)));
}

function deleteForever(ids) {
  confirmDelete(ids.length > 1 ? `${ids.length} messages` : "this message", () => {
    for (const id of ids) delete state.messages[id];
    Object.assign(ui, { chosen: [], toast: "Deleted forever." });
  });
}

// A reply to your own message goes to those you wrote to.
function reply(mail, toAll) {
  const to = mail.from === state.address ? mail.to : [mail.from];
  const others = new Set([...mail.to, ...mail.cc].filter((address) => address !== state.address && !to.includes(address)));
  return { to: to.join(", "), cc: toAll ? [...others].join(", ") : "", subject: mail.subject.replace(/^(re: *)?/i, "Re: ") };
}

function actions() {
  const mails = chosenIds().map((id) => state.messages[id]);
  const labelEntry = (label) => {
    const on = mails.every((mail) => mail.labels.includes(label));
    const differing = mails.filter((mail) => mail.labels.includes(label) === on);
    return { label, on, act: () => differing.forEach((mail) => (mail.labels = toggled(mail.labels, label))) };
  };
  const read = mails.some((mail) => !mail.read);
  const tool = (name, label, act) => button([icon(name), label], act);
  return [
    mails.every((mail) => mail.folder === "Inbox")
      ? tool("archive", "Archive", () => changeChosen({ folder: "Archive" }, "Archived."))
      : tool("inbox", "Move to Inbox", () => changeChosen({ folder: "Inbox" }, "Moved to Inbox.")),
    mails.every((mail) => mail.folder === "Trash")
      ? tool("trash", "Delete forever", () => deleteForever(chosenIds()))
      : tool("trash", "Delete", () => changeChosen({ folder: "Trash" }, "Moved to Trash.")),
    tool("mail", read ? "Mark as read" : "Mark as unread", () => changeChosen({ read }, null)),
    tool("label", "Label as", (event) => openMenu(event, state.labels.map(labelEntry))),
  ];
}

function star({ id, starred }) {
  return h("span.star.row", iconButton("star", "Star", () => (state.messages[id].starred = !starred), starred));
}

function row(mail) {
  const open = () => {
    state.messages[mail.id].read = true;
    if (mail.folder === "Drafts") compose({ id: mail.id, subject: mail.subject, body: mail.body, to: mail.to.join(", "), cc: mail.cc.join(", ") });
    else Object.assign(ui, { open: mail.id, openedFrom: ui.search });
  };
  const chosen = ui.chosen.includes(mail.id);
  return h(".mail.row", { classes: { unread: !mail.read, chosen }, onclick: open },
    checkbox("Select", chosen, () => (ui.chosen = toggled(ui.chosen, mail.id))),
    star(mail),
    h("span.who.clip", mail.from === state.address ? `To: ${mail.to.join(", ")}` : mail.name),
    mail.labels.map(chip),
    h("span.grow.clip", h("span", mail.subject || "(no subject)"), h("span.muted", ` – ${mail.body}`)),
    h("span.date", formatDate(mail.date)));
}

function list() {
  const mails = listed();
  const all = mails.length > 0 && chosenIds().length === mails.length;
  return [
    h(".toolbar",
      checkbox("Select all", all, () => (ui.chosen = all ? [] : mails.map((mail) => mail.id))),
      chosenIds().length > 0 && actions(),
      h(".grow"),
      h("span.muted", `${mails.length} messages`)),
    h(".scroll", { key: `${ui.folder}${ui.label}` }, mails.length ? mails.map(row) : empty("No messages here.")),
  ];
}

function letter(mail) {
  const quoted = `\n\n---------- Forwarded message ----------\nFrom: ${mail.from}\n\n${mail.body}`;
  return [
    h(".toolbar", iconButton("back", "Back", () => (ui.open = null)), actions()),
    h(".scroll.letter",
      h(".row", h("h2.text", mail.subject), mail.labels.map(chip)),
      h(".row",
        avatar(mail.name),
        h(".grow.text", h("b", mail.name), h("span.muted", ` <${mail.from}>\nto ${[...mail.to, ...mail.cc].join(", ")}`)),
        h("span.muted", `${formatDate(mail.date)}, ${mail.date.slice(11)}`),
        star(mail)),
      h(".text", mail.body),
      h(".row",
        button([icon("reply"), "Reply"], () => compose(reply(mail, false))),
        reply(mail, true).cc && button([icon("reply"), "Reply all"], () => compose(reply(mail, true))),
        button([icon("forward"), "Forward"], () => compose({ subject: `Fwd: ${mail.subject}`, body: quoted })))),
  ];
}

export default {
  ui: () => ({ folder: "Inbox", chosen: [] }),
  leave: closeDraft,
  view() {
    if (ui.search !== ui.openedFrom || !state.messages[ui.open]) ui.open = null;
    const unread = (folder) => itemsOf(state.messages).filter((mail) => mail.folder === folder && !mail.read).length;
    const side = [
      button([icon("brush"), "Compose"], () => compose({}), "primary"),
      Object.entries(FOLDERS).map(([folder, name]) =>
        navItem(name, folder, ui.folder === folder, () => show({ folder }), unread(folder))),
      h("h3", "Labels"),
      state.labels.map((label) => navItem("label", label, ui.label === label, () => show({ label }))),
    ];
    const main = ui.open ? letter({ ...state.messages[ui.open], id: ui.open }) : list();
    return shell({ name: "Mail", logo: "mail", search: "Search mail", side }, main, ui.draft && composer(ui.draft));
  },
};
