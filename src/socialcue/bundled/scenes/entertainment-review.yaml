domain: entertainment
set: studio
factor: reaction shot
model_written: yes
cast:
  art: {voice: john, wears: yellow jacket}
  lou: {voice: norman, wears: pink shirt}
lines:
  - {speaker: lou, say: "So, we both saw the film.", face: happy}
  - {speaker: art, say: "All three hours of it."}
  - speaker: art
    say: The music was the best part for me.
    who: yes
    twins: &shots
      on screen: {shot: speaker}
      reaction: {shot: reaction}
  - speaker: lou
    say: I never saw that ending coming.
    who: yes
    twins: *shots
