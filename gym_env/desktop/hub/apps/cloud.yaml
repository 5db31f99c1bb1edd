version: 1
name: cloud
title: Cloud console
icon: grid
colour: "#0369a1"
collections:
  servers:
    icon: grid
    group: zone
    count: 11
    fields:
      name: text
      zone: [East, North, West]
      power: {type: choice, options: [Running, Stopped], readonly: true}
      size: {type: choice, options: [Small, Medium, Large], readonly: true}
      disk: {type: number, min: 20, max: 500, step: 20, unit: GB}
      team: {type: link, to: teams}
      tags: {type: tags, options: [Backup, Public, Staging]}
    samples: ["{project} web", "{project} database", "{project} worker"]
    actions:
      Stop: {say: "Stop {}", when: {power: Running}, set: {power: Stopped}}
      Start: {say: "Start {}", when: {power: Stopped}, set: {power: Running}}
      Grow to medium: {say: "Grow {} to medium", when: {power: Stopped, size: Small}, set: {size: Medium}, add: {team.cost: 40}}
      Grow to large: {say: "Grow {} to large", when: {power: Stopped, size: Medium}, set: {size: Large}, add: {team.cost: 90}}
      Take snapshot: {say: "Take a snapshot of {}", when: {power: Stopped}, add_to: snapshots}
  snapshots:
    layout: list
    icon: archive
    count: 2
    create: false
    total: [disk]
    fields:
      name: {type: text, readonly: true}
      disk: {type: number, unit: GB, readonly: true}
      retention: [Week, Month, Year]
  teams:
    icon: people
    count: 4
    fields:
      name: text
      plan: [Free, Standard, Enterprise]
      cost: {type: number, label: Monthly cost, min: 100, max: 3000, step: 10, unit: $, readonly: true}
    samples: [Billing, Data, Mobile, Platform, Search]
