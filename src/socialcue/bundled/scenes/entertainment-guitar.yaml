domain: entertainment
set: studio
factor: backchannel
model_written: yes
cast:
  ivy: {voice: cori, wears: green hoodie}
  moe: {voice: norman, wears: orange jacket}
  cal: {voice: john, wears: white sweater}
lines:
  - speaker: moe
    say: So the lights go down, she picks up my guitar, and,
    to: cal
    face: happy
    pause_s: 0.2
  - speaker: cal
    face: surprised
    when: {target: ivy}
    twins:
      question:
        say: Wait, you play guitar?
        to: ivy
        when: {should_speak: yes, reply: "A little. I've played since I was at school."}
      backchannel:
        say: Oh, wow, yeah, go on.
        when: {should_speak: no}
  - {speaker: moe, say: the whole room goes quiet., only: backchannel}
