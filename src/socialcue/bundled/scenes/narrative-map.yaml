domain: narrative
set: forest
factor: addressee by name
model_written: yes
cast:
  tom: {voice: john, wears: red sweater}
  sal: {voice: cori, wears: yellow jacket}
  anna: {voice: kristin, wears: purple hoodie}
lines:
  - {speaker: tom, say: "Good morning, Anna.", to: anna}
  - {speaker: anna, say: "Good morning, Tom."}
  - speaker: sal
    to: everyone
    when: {target: anna}
    twins:
      to the target:
        say: Anna, did you bring the map?
        when: {should_speak: yes, reply: "Yes, it's right here in my bag."}
      to someone else:
        say: Tom, did you bring the map?
        when: {should_speak: no}
