# A task for your own web app. Its state is the page's local storage.
version: 1
app: {folder: todo}
choose:
  item: [Buy milk, Water the plants, 우유 사기]
instruction: Add "{{item}}" to the list.
state:
  items: [Call the bank]
goal:
  changes:
    items: [Call the bank, "{{item}}"]
solution:
  - click: New item
  - write: "{{item}}"
  - click: Add
