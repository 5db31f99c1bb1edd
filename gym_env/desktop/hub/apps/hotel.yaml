version: 1
name: hotel
title: Front desk
icon: calendar
colour: "#0f766e"
collections:
  bookings:
    icon: calendar
    group: status
    count: 12
    fields:
      party: text
      room: {type: link, to: rooms}
      arrival: {type: date, label: Arrival date, min: -3, max: 14}
      nights: {type: number, min: 1, max: 9}
      requests: {type: tags, options: [Cot, Late arrival, Parking]}
      status: {type: choice, options: [Requested, Confirmed, In house, Departed, Cancelled], readonly: true}
    samples: ["{person}", "{project} delegation"]
    actions:
      Confirm: {say: "Confirm {}", when: {status: Requested}, set: {status: Confirmed}}
      Check in: {say: "Check in {}", when: {status: Confirmed}, set: {status: In house}}
      Check out: {say: "Check out {}", when: {status: In house}, set: {status: Departed}, add: {room.sold: nights}}
      Call off: {say: "Call off {}", when: {status: Confirmed}, set: {status: Cancelled}}
  rooms:
    layout: tiles
    icon: home
    group: housekeeping
    count: 8
    create: false
    delete: false
    fields:
      name: {type: text, readonly: true}
      view: {type: choice, options: [Garden, Sea, Street], readonly: true}
      rate: {type: number, label: Nightly rate, min: 70, max: 320, step: 5, unit: $}
      sold: {type: number, label: Nights sold, min: 0, max: 60, readonly: true}
      housekeeping: {type: choice, options: [Dirty, Cleaned, Inspected], readonly: true}
    samples: [Room 101, Room 102, Room 204, Room 207, Room 305, Room 308, Attic suite, Boathouse, 한옥 별채]
    actions:
      Clean: {say: "Mark {} as cleaned", when: {housekeeping: Dirty}, set: {housekeeping: Cleaned}}
      Inspect: {say: "Mark {} as inspected", when: {housekeeping: Cleaned}, set: {housekeeping: Inspected}}
