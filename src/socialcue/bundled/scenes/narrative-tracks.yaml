domain: narrative
set: forest
factor: pause
model_written: yes
cast:
  ash: {voice: ljspeech, wears: white hoodie}
  col: {voice: norman, wears: red jacket}
lines:
  - {speaker: col, say: "You were gone a long time. What did you find by the river?"}
  - speaker: ash
    face: worried
    when: {target: col}
    twins:
      finished:
        say: Footprints, and they lead to our camp.
        when: {should_speak: yes, reply: "Then someone has found us. We have to get back right now."}
      unfinished:
        say: Footprints, and I followed them all the way to the,
        when: {should_speak: no}
  - {speaker: ash, say: the old mill., only: unfinished}
