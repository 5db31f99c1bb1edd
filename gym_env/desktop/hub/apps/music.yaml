version: 1
name: music
icon: smile
colour: "#db2777"
theme: dark
collections:
  songs:
    layout: gallery
    group: genre
    count: 12
    create: false
    delete: false
    fields:
      name: {type: text, readonly: true}
      picture: {type: picture, default: 🎵}
      genre: {type: choice, options: [Folk, Jazz, Pop, Techno], readonly: true}
      seconds: {type: number, label: Length, min: 95, max: 420, unit: s, readonly: true}
      rating: rating
      liked: {type: toggle, say: ["Like {}", "Unlike {}"]}
    samples: ["{project} at dawn", "Ballad of {project}", "{project} 블루스"]
    actions:
      Queue up: {say: "Queue up {}", add_to: queue}
  queue:
    item: queued song
    items: queued songs
    layout: list
    icon: forward
    count: 5
    create: false
    total: [seconds]
    fields:
      name: {type: text, readonly: true}
      seconds: {type: number, label: Length, unit: s, readonly: true}
      speaker: {type: link, to: speakers}
    actions:
      Play: {say: "Play {}", remove: true, add: {speaker.played: seconds}}
  speakers:
    layout: tiles
    icon: home
    count: 4
    delete: false
    fields:
      name: text
      volume: {type: slider, min: 0, max: 100, step: 5, unit: "%"}
      preset: [Flat, Bass, Voice]
      played: {type: number, label: Time played, min: 0, max: 9000, unit: s, readonly: true}
    samples: [Balcony, Car, Headphones, Workshop, 안방]
