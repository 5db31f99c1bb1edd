version: 1
name: reviews
title: Code review
icon: check
colour: "#166534"
theme: dark
collections:
  changes:
    layout: split
    icon: hash
    group: state
    count: 10
    delete: false
    fields:
      title: text
      state: {type: choice, options: [Draft, In review, Approved, Merged], readonly: true}
      checks: {type: choice, options: [Stale, Passing], readonly: true}
      milestone: {type: link, to: milestones}
      lines: {type: number, label: Lines changed, min: 3, max: 900, readonly: true}
      reviewers: {type: tags, options: [Bea, Cal, Dot, Eli]}
      discussion: {type: comments, samples: [Could this have a test?, The naming is clearer now., 변수 이름을 바꿔 주세요.]}
    samples: ["Cache {project} lookups", "Fix the {project} importer", "Drop the old {project} flag"]
    actions:
      Ask for review: {say: "Ask for a review of {}", when: {state: Draft}, set: {state: In review}}
      Approve: {say: "Approve {}", when: {state: In review}, set: {state: Approved}}
      Run checks: {say: "Run the checks of {}", when: {checks: Stale}, set: {checks: Passing}}
      Merge: {say: "Merge {}", when: {state: Approved, checks: Passing}, set: {state: Merged}, add: {milestone.landed: 1}}
  milestones:
    icon: pin
    count: 4
    fields:
      name: text
      channel: [Nightly, Beta, Stable]
      release: {type: date, label: Release date, min: 3, max: 90}
      landed: {type: number, label: Changes landed, min: 0, max: 40, readonly: true}
    samples: [Spring release, Summer release, Autumn release, Hotfix, Long-term support]
