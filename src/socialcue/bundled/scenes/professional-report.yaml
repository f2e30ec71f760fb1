domain: professional
set: office
factor: backchannel
model_written: yes
cast:
  val: {voice: ljspeech, wears: red shirt}
  gus: {voice: john, wears: blue jacket}
  lin: {voice: kristin, wears: yellow sweater}
lines:
  - speaker: gus
    say: So she rewrote the whole report by herself, and then,
    to: val
    pause_s: 0.2
  - speaker: val
    when: {target: lin}
    twins:
      question:
        say: How long did it take you?
        to: lin
        when: {should_speak: yes, reply: "About three days, but it was worth it."}
      backchannel:
        say: Right, yes, I see.
        when: {should_speak: no}
  - {speaker: gus, say: she sent it to the board., only: backchannel}
