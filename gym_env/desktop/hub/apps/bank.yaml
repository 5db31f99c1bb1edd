version: 1
name: bank
title: Bank
icon: building
colour: "#1e3a8a"
collections:
  bills:
    layout: table
    icon: document
    group: status
    count: 11
    total: [amount]
    fields:
      payee: text
      amount: {type: number, min: 15, max: 900, step: 5, unit: $}
      account: {type: link, to: accounts}
      due: {type: date, label: Due date, min: -5, max: 30}
      category: [Household, Insurance, Leisure, Tax]
      status: {type: choice, options: [Received, Authorised, Paid, Disputed], readonly: true}
    samples: ["{project} Energy", "{project} Mutual", "{project} 관리비"]
    actions:
      Authorise: {say: "Authorise {}", when: {status: Received}, set: {status: Authorised}}
      Pay: {say: "Pay {}", when: {status: Authorised}, set: {status: Paid}, add: {account.balance: -amount}}
      Dispute: {say: "Dispute {}", when: {status: Received}, set: {status: Disputed}}
  accounts:
    layout: tiles
    icon: archive
    count: 5
    create: false
    delete: false
    fields:
      name: text
      kind: {type: choice, options: [Current, Savings, Joint], readonly: true}
      balance: {type: number, min: 4000, max: 19000, step: 10, unit: $, readonly: true}
      frozen: {type: toggle, say: ["Freeze {}", "Unfreeze {}"]}
      limit: {type: slider, label: Daily limit, min: 100, max: 2000, step: 100, unit: $}
    samples: [Everyday, Rainy day, Holiday fund, Side business, New roof, 생활비]
