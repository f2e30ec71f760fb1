domain: entertainment
set: studio
factor: silent face in front
model_written: yes
cast:
  kay: {voice: ljspeech, wears: orange hoodie}
  dee: {voice: cori, wears: white jacket}
lines:
  - {speaker: kay, say: "It's good to be back on tour.", face: happy}
  - {speaker: dee, say: "It's been far too long.", face: happy}
  - speaker: kay
    say: We wrote the new album in a month.
    who: yes
    twins: &shots
      side by side: {shot: wide}
      listener in front: {shot: foreground}
  - speaker: dee
    say: Our first show had only twelve people.
    who: yes
    twins: *shots
