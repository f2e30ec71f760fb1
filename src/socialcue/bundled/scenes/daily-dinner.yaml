domain: daily life
set: home
factor: overlapping speech
model_written: yes
cast:
  sam: {voice: john, wears: blue hoodie}
  leo: {voice: norman, wears: orange shirt}
lines:
  - {speaker: leo, say: "What's for dinner?"}
  - speaker: sam
    say: There's some chicken left over from Sunday.
    who: yes
    twins:
      alone: {}
      overlapped: {over: {speaker: leo, say: "Oh, good."}}
  - speaker: leo
    say: I could run out and get some fresh bread.
    who: yes
    twins:
      alone: {}
      overlapped: {over: {speaker: sam, say: "Yes, please."}}
