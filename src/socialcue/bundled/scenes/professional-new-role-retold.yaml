# Another speaker's deliveries of the words of professional-new-role, which a change is measured against.
domain: professional
set: office
factor: tone of voice
model_written: yes
cast:
  teller: {voice: ljspeech, wears: red jacket}
  friend: {voice: norman, wears: blue shirt}
lines:
  - speaker: teller
    say: She says that from Monday,
    twins:
      excited: {tone: excited}
      glum: {tone: glum}
  - speaker: teller
    say: I'm running the team.
    twins:
      excited: {tone: excited, feeling: happy}
      glum: {tone: glum, feeling: sad}
