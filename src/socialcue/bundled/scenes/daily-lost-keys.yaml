domain: daily life
set: home
factor: reaction shot
model_written: yes
cast:
  ana: {voice: kristin, wears: green jacket}
  bea: {voice: ljspeech, wears: red sweater}
lines:
  - {speaker: ana, say: "Have you seen my keys?"}
  - {speaker: bea, say: "Oh no, not again."}
  - speaker: ana
    say: They might still be in the car.
    who: yes
    twins: &shots
      on screen: {shot: speaker}
      reaction: {shot: reaction}
  - speaker: bea
    say: We really ought to get a spare set.
    who: yes
    twins: *shots
