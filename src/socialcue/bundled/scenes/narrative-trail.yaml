domain: narrative
set: forest
factor: voice off screen
model_written: yes
cast:
  wren: {voice: kristin, wears: red hoodie}
  isla: {voice: cori, wears: blue jacket}
lines:
  - {speaker: isla, say: "I think we've lost the trail.", face: worried}
  - {speaker: wren, say: "It was here a minute ago."}
  - speaker: isla
    say: It will be dark within the hour.
    who: yes
    twins: &shots
      on screen: {shot: speaker}
      off screen: {shot: off_screen}
  - speaker: wren
    say: I can hear water behind those trees.
    who: yes
    twins: *shots
