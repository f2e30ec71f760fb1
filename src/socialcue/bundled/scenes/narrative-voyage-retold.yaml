# Another speaker's deliveries of the words of narrative-voyage, which a change is measured against.
domain: narrative
set: forest
factor: tone of voice
model_written: yes
cast:
  teller: {voice: john, wears: blue hoodie}
  friend: {voice: kristin, wears: yellow shirt}
lines:
  - speaker: teller
    say: He says that tomorrow,
    twins:
      excited: {tone: excited}
      glum: {tone: glum}
  - speaker: teller
    say: I go to sea.
    twins:
      excited: {tone: excited, feeling: happy}
      glum: {tone: glum, feeling: sad}
