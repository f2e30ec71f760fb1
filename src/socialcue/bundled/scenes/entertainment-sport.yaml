domain: entertainment
set: studio
factor: outside knowledge
model_written: yes
cast:
  bo: {voice: norman, wears: yellow hoodie}
  tia: {voice: ljspeech, wears: blue shirt}
lines:
  - speaker: tia
    face: happy
    twins:
      hole in one: {say: "Last weekend I got my first hole in one."}
      home run: {say: "Last weekend I got my first home run."}
  - speaker: bo
    say: No way! Congratulations!
    face: happy
    why:
      question: What does the man in the yellow hoodie congratulate her on?
      options:
        - A great shot in golf.
        - A big hit in baseball.
        - A fine serve in tennis.
        - A late goal in hockey.
    twins:
      hole in one:
        why:
          answer: A great shot in golf.
          trace:
            - {text: She says that she got her first hole in one., tags: [verbal]}
            - {text: A hole in one is a rare feat in golf., tags: [external]}
            - {text: He smiles and congratulates her straight away., tags: [visual, verbal]}
      home run:
        why:
          answer: A big hit in baseball.
          trace:
            - {text: She says that she got her first home run., tags: [verbal]}
            - {text: A home run is the best hit in baseball., tags: [external]}
            - {text: He smiles and congratulates her straight away., tags: [visual, verbal]}
