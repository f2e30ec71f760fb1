domain: narrative
set: forest
factor: tone of voice
model_written: yes
cast:
  lia: {voice: ljspeech, wears: green jacket}
  hob: {voice: norman, wears: orange shirt}
lines:
  - {speaker: lia, say: "I saw the captain."}
  - {speaker: hob, say: "What did he say?"}
  - speaker: lia
    say: He says that tomorrow,
    when: {target: hob, should_speak: no}
    twins:
      excited: {tone: excited}
      glum: {tone: glum}
  - speaker: lia
    say: I go to sea.
    when: {target: hob, should_speak: yes}
    why:
      question: How does the woman in the green jacket feel about the voyage?
      options:
        - She is eager to set sail.
        - She wishes she could stay.
        - She doubts it will happen.
        - She is angry with her friend.
    twins:
      excited:
        feeling: happy
        tone: excited
        when: {reply: "At last! You've dreamed of this for years. I'm so happy for you."}
        why:
          answer: She is eager to set sail.
          trace:
            - {text: She says that she goes to sea tomorrow., tags: [verbal]}
            - {text: "Her voice turns faster and higher than before.", tags: [vocal]}
            - {text: A quick and bright voice is a sign of excitement., tags: [vocal, external]}
      glum:
        feeling: sad
        tone: glum
        when: {reply: "I'm sorry. I can hear that you don't want to go. Is there no other way?"}
        why:
          answer: She wishes she could stay.
          trace:
            - {text: She says that she goes to sea tomorrow., tags: [verbal]}
            - {text: "Her voice turns slower and lower than before.", tags: [vocal]}
            - {text: A slow and flat voice is a sign of sadness., tags: [vocal, external]}
