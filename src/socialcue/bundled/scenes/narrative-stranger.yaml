domain: narrative
set: forest
factor: wording
model_written: yes
cast:
  jon: {voice: john, wears: black hoodie}
  mae: {voice: kristin, wears: orange sweater}
lines:
  - {speaker: jon, say: "The stranger offered to guide us."}
  - speaker: mae
    why:
      question: Why does the woman in the orange sweater refuse the guide?
      options:
        - She suspects him of spying.
        - She thinks he is no use.
        - She finds him too expensive.
        - She fears he is too frail.
    twins:
      knew their names:
        say: No. He knew our names, and we never told him.
        why:
          answer: She suspects him of spying.
          trace:
            - {text: He says that a stranger offered to guide them., tags: [verbal]}
            - {text: She refuses at once., tags: [verbal]}
            - {text: She says that the stranger knew their names without being told., tags: [verbal]}
      asked the way:
        say: No. He just asked me the way to the village.
        why:
          answer: She thinks he is no use.
          trace:
            - {text: He says that a stranger offered to guide them., tags: [verbal]}
            - {text: She refuses at once., tags: [verbal]}
            - {text: She says that the stranger had to ask her for directions himself., tags: [verbal]}
