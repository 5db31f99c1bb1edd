# A task in a native program, scored on the saved file.
version: 1
app: {command: [mousepad, --disable-server, letter.txt]}
instruction: Add the line "Regards" at the end of the letter, and save it.
state:
  files: {letter.txt: "Thank you for your order.\n"}
goal:
  changes:
    files: {letter.txt: "Thank you for your order.\nRegards"}
solution:
  - press: ctrl+end
  - write: Regards
  - press: ctrl+s
