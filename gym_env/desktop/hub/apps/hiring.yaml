version: 1
name: hiring
icon: people
colour: "#7c3aed"
theme: bold
collections:
  candidates:
    layout: gallery
    icon: people
    group: stage
    count: 10
    fields:
      name: text
      opening: {type: link, to: openings}
      stage: {type: choice, options: [Applied, Screened, Interviewed, Offered], readonly: true}
      score: rating
      salary: {type: number, min: 40000, max: 120000, step: 1000, unit: $}
    samples: [Hal Dummett, Ida Standin, Jo Proxy, Kit Sample, Lou Fixture, Max Mockley, Ned Stubbs, Ola Testwell,
              Pia Dummett, Rex Standin, Sue Proxy, 성춘향]
    actions:
      Screen: {say: "Pass {} through screening", when: {stage: Applied}, set: {stage: Screened}}
      Log interview: {say: "Log an interview with {}", when: {stage: Screened}, set: {stage: Interviewed}}
      Make offer: {say: "Make an offer to {}", when: {stage: Interviewed}, set: {stage: Offered}}
      Hire: {say: "Hire {}", when: {stage: Offered}, add_to: starters, remove: true, add: {opening.places: -1}}
  openings:
    icon: board
    count: 5
    fields:
      title: text
      office: [Busan, Lisbon, Remote]
      places: {type: number, min: 4, max: 12}
      advertised: {type: toggle, say: ["Advertise {}", "Stop advertising {}"]}
    samples: [Data analyst, Field engineer, Illustrator, Paralegal, Recruiter, Translator]
  starters:
    layout: list
    icon: star
    count: 0
    create: false
    delete: false
    fields:
      name: {type: text, readonly: true}
      salary: {type: number, unit: $, readonly: true}
      laptop: [Light, Standard, Workstation]
