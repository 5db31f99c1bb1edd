version: 1
name: expenses
icon: document
colour: "#be185d"
collections:
  claims:
    layout: split
    icon: inbox
    group: status
    count: 10
    fields:
      purpose: text
      status: {type: choice, options: [Draft, Submitted, Approved, Rejected, Reimbursed], readonly: true}
      amount: {type: number, min: 12, max: 640, unit: $}
      budget: {type: link, to: budgets}
      spent_on: {type: date, label: Purchase date, min: -40, max: -1}
      receipt: {type: toggle, label: Receipt attached}
      remarks: {type: comments, samples: [Which client was this for?, The total includes a tip., 영수증 원본 제출 완료.]}
    samples: ["Taxi to the {project} site", "{project} team lunch", "Hotel for {project}", "{project} 출장 기차표"]
    actions:
      Submit: {say: "Submit {}", when: {status: Draft}, set: {status: Submitted}}
      Approve: {say: "Approve {}", when: {status: Submitted, receipt: true}, set: {status: Approved}}
      Reject: {say: "Reject {}", when: {status: Submitted}, set: {status: Rejected}}
      Reimburse: {say: "Reimburse {}", when: {status: Approved}, set: {status: Reimbursed}, add: {budget.used: amount}}
  budgets:
    icon: board
    count: 5
    delete: false
    fields:
      name: text
      holder: [Bea Sample, Cal Fixture, Dot Mockley]
      ceiling: {type: number, min: 6000, max: 20000, step: 500, unit: $}
      used: {type: number, min: 100, max: 4000, step: 10, unit: $, readonly: true}
    samples: [Events, Hiring, Research, Field work, Training, Customer visits]
