# A desktop task whose answer is only on the screen: one row of a table, which each seed fills anew.
version: 2
app: {folder: directory, read: window.state, write: "state => show(state)"}
choose:
  name: [Ada, Ben, Chen, Dana, Eli, Farah, Gus, Hana, Ivan, Kofi, Lena, Mia, Noor, Omar, Raj, Tess]
  row: [0, 1, 2, 3, 4, 5]
  hundreds: &digits [1, 2, 3, 4, 5, 6, 7, 8, 9]
  tens: *digits
  ones: *digits
instruction: Type the extension of {{name}}.
state: {name: "{{name}}", row: "{{row}}", extension: "{{hundreds}}{{tens}}{{ones}}", typed: ""}
goal:
  changes: {typed: "{{hundreds}}{{tens}}{{ones}}"}
solution:
  - write: "{{hundreds}}{{tens}}{{ones}}"
