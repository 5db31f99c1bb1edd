# A desktop task whose answer is only on the screen. Each seed shows one of 480 passwords.
version: 2
app: {folder: prompt, read: window.state, write: "state => show(state)"}
choose:
  word: [amber, birch, cedar, delta, ember, fjord, grove, heron, ivory, jade, koala, lotus,
    maple, north, otter, pearl, quartz, raven, slate, tulip, umbra, violet, walnut, yarrow]
  number: [13, 17, 21, 26, 32, 38, 40, 45, 49, 54, 57, 61, 68, 72, 76, 80, 83, 89, 94, 95]
instruction: Type the password that is shown.
state: {word: "{{word}}", number: "{{number}}", typed: ""}
goal:
  changes: {typed: "{{word}} {{number}}"}
solution:
  - write: "{{word}} {{number}}"
