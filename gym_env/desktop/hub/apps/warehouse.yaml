version: 1
name: warehouse
icon: archive
colour: "#a16207"
theme: bold
collections:
  shipments:
    layout: list
    icon: send
    group: stage
    count: 9
    fields:
      reference: text
      part: {type: link, to: parts}
      units: {type: number, min: 1, max: 20}
      stage: {type: choice, options: [Ordered, Picked, Packed, Shipped], readonly: true}
    samples: ["OUT-{project}", "RUSH-{project}"]
    actions:
      Pick: {say: "Pick {}", when: {stage: Ordered}, set: {stage: Picked}, add: {part.stock: -units}}
      Pack: {say: "Pack {}", when: {stage: Picked}, set: {stage: Packed}}
      Ship: {say: "Ship {}", when: {stage: Packed}, set: {stage: Shipped}}
  deliveries:
    icon: inbox
    count: 6
    fields:
      reference: text
      part: {type: link, to: parts}
      units: {type: number, min: 10, max: 200, step: 10}
      expected: {type: date, label: Arrival date, min: -2, max: 12}
    samples: ["IN-{project}"]
    actions:
      Put away: {say: "Put away {}", remove: true, add: {part.stock: units}}
  parts:
    icon: grid
    group: aisle
    count: 8
    fields:
      name: text
      aisle: [Dock, Mezzanine, Cold room]
      stock: {type: number, min: 90, max: 600, readonly: true}
      minimum: {type: number, min: 20, max: 200, step: 10}
      fragile: toggle
    samples: [Brass hinge, Drive belt, Door seal, Glass panel, Fan motor, Hex bolt, Oil filter, Relay, 고무 패킹]
