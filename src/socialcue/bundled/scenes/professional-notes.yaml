domain: professional
set: office
factor: addressee by gaze
model_written: yes
cast:
  ada: {voice: ljspeech, wears: pink shirt}
  hal: {voice: norman, wears: black jacket}
  tim: {voice: john, wears: green sweater}
lines:
  - {speaker: hal, say: "Good morning, both of you. Let's get started.", to: everyone}
  - speaker: hal
    say: Could you take the notes today?
    when: {target: tim}
    twins:
      to the target:
        to: tim
        when: {should_speak: yes, reply: "Sure, I'll take them and send them round afterwards."}
      to someone else:
        to: ada
        when: {should_speak: no}
