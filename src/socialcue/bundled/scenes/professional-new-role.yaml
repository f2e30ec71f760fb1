domain: professional
set: office
factor: tone of voice
model_written: yes
cast:
  fay: {voice: kristin, wears: purple shirt}
  ned: {voice: john, wears: orange sweater}
lines:
  - {speaker: ned, say: "Sorry I'm late, I was in with the boss."}
  - {speaker: fay, say: "Oh, really? What did she want?"}
  - speaker: ned
    say: She says that from Monday,
    when: {target: fay, should_speak: no}
    twins:
      excited: {tone: excited}
      glum: {tone: glum}
  - speaker: ned
    say: I'm running the team.
    when: {target: fay, should_speak: yes}
    why:
      question: How does the man in the orange sweater take his new role?
      options:
        - He can hardly wait to start.
        - He sees it as a heavy burden.
        - He thinks that it is a joke.
        - He is furious with his boss.
    twins:
      excited:
        feeling: happy
        tone: excited
        when: {reply: "Congratulations! You've earned it, and you'll be great."}
        why:
          answer: He can hardly wait to start.
          trace:
            - {text: He says that he will run the team from Monday., tags: [verbal]}
            - {text: "His voice turns faster and higher than before.", tags: [vocal]}
            - {text: A quick and bright voice is a sign of excitement., tags: [vocal, external]}
      glum:
        feeling: sad
        tone: glum
        when: {reply: "You don't sound happy about it. Is it too much to take on?"}
        why:
          answer: He sees it as a heavy burden.
          trace:
            - {text: He says that he will run the team from Monday., tags: [verbal]}
            - {text: "His voice turns slower and lower than before.", tags: [vocal]}
            - {text: A slow and flat voice is a sign of unhappiness., tags: [vocal, external]}
