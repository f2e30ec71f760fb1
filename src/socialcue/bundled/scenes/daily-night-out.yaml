domain: daily life
set: home
factor: wording
model_written: yes
cast:
  liz: {voice: kristin, wears: red hoodie}
  max: {voice: john, wears: green sweater}
lines:
  - {speaker: liz, say: "Are you coming out with us tonight?"}
  - speaker: max
    why:
      question: Why does the man in the green sweater turn her down?
      options:
        - He needs to get some sleep.
        - He is running out of money.
        - He dislikes the other guests.
        - He is coming down with a cold.
    twins:
      early alarm:
        say: I'd love to, but my alarm goes off at four.
        why:
          answer: He needs to get some sleep.
          trace:
            - {text: She invites him out for the evening., tags: [verbal]}
            - {text: "He says he would love to, so he has nothing against the company.", tags: [verbal]}
            - {text: "He says that his alarm goes off at four, so he must be up early.", tags: [verbal]}
      late pay:
        say: I'd love to, but I don't get paid until Friday.
        why:
          answer: He is running out of money.
          trace:
            - {text: She invites him out for the evening., tags: [verbal]}
            - {text: "He says he would love to, so he has nothing against the company.", tags: [verbal]}
            - {text: "He says that he is not paid until Friday, so he cannot afford it.", tags: [verbal]}
