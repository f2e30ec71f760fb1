domain: professional
set: office
factor: partly hidden face
model_written: yes
cast:
  noor: {voice: cori, wears: purple jacket}
  jo: {voice: kristin, wears: yellow shirt}
lines:
  - {speaker: jo, say: "Did you see the new budget?"}
  - {speaker: noor, say: "I read it on the train."}
  - speaker: jo
    say: There's nothing left for training this year.
    who: yes
    twins: &shots
      in full view: {shot: wide}
      hidden: {shot: hidden}
  - speaker: noor
    say: We spend far too much on travel.
    who: yes
    twins: *shots
