# A task in a built-in app, on that app's sample data.
version: 1
app: chat
choose:
  channel: [design, releases, support]
instruction: 'Say "Good morning" in #{{channel}}.'
goal:
  adds:
    messages: {channel: "{{channel}}", thread: null, text: Good morning}
solution:
  - click: "{{channel}}"
  - click: "Message #{{channel}}"
  - write: Good morning
  - press: enter
