domain: professional
set: office
factor: pause
model_written: yes
cast:
  ken: {voice: john, wears: green hoodie}
  sue: {voice: ljspeech, wears: black jacket}
lines:
  - {speaker: sue, say: "I've had three angry calls already. Why was the website down last night?"}
  - speaker: ken
    when: {target: sue}
    twins:
      finished:
        say: One of the servers ran out of memory.
        when: {should_speak: yes, reply: "I see. What can we do so that it doesn't happen again?"}
      unfinished:
        say: One of the servers ran out of memory because,
        when: {should_speak: no}
  - {speaker: ken, say: the backup ran twice., only: unfinished}
