version: 1
name: files
icon: folder
colour: "#2563eb"
collections:
  files:
    label: All files
    layout: folders
    icon: document
    group: folder
    count: 14
    total: [size]
    fields:
      name: text
      picture: {type: picture, default: 📄}
      kind: {type: choice, options: [Document, Image, Slides, Video], readonly: true}
      folder: [Clients, Drafts, Finance, Marketing, Team]
      size: {type: number, min: 1, max: 950, unit: MB, default: 1, readonly: true}
      modified: {type: date, label: Change date, min: -200, max: -1, default: 2030-03-11, readonly: true}
      access: [Private, Company, Public]
      shared_with: {type: tags, label: Viewers, options: [Bea, Cal, Dot, Eli]}
      offline: {type: toggle, say: ["Turn on offline access for {}", "Turn off offline access for {}"]}
      description: {type: note, samples: [Signed copy., Needs a second look., Do not forward., "From {person}."]}
    samples:
      - ["{project} contract.pdf", 📕, Document]
      - ["{project} logo.png", 🎨, Image]
      - ["{project} pitch.pptx", 📊, Slides]
      - ["{project} demo.mp4", 🎬, Video]
      - ["{project} 회의록.docx", 📘, Document]
    actions:
      Stop sharing: {say: "Stop sharing {}", set: {access: Private, shared_with: []}}
