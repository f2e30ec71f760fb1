# Words that name an emotion, by family. + adds the endings -s, -ed, -ing, -ly and -ness; a/b is either word.
joy: >
  happy+, joy, joyful+, joyous, overjoyed, glad+, cheerful+, cheery, delight+, delightful, pleased, pleasure,
  enjoy+, enjoyment, elated, elation, ecstatic, contented, contentment, satisfied, satisfaction, upbeat, gleeful+
amusement: amuse+, amusement, playful+, entertained, humorous+, mirth, funny, hilarious
excitement: excite+, excitement, enthusiasm, enthusiastic, enthusiastically, eager+, thrill+, exhilarated, passionate+
affection: >
  love+, lovingly, affection, affectionate+, fond+, adore+, adoration, tender+, caring, admire+, admiration,
  attracted, attraction
sympathy: sympathy, sympathetic, sympathize+, sympathise+, empathy, empathetic, compassion, compassionate, pity+
gratitude: grateful+, gratitude, thankful+, appreciative, appreciation
pride: proud+, pride, confident+, confidence, smug+, triumphant+
hope: hopeful+, optimism, optimistic
calm: calm+, relax+, relief, relieved, serene, at ease, comfortable, peaceful+
interest: curious+, curiosity, interested, intrigued, fascinated, fascination
surprise: >
  surprise+, surprisingly, shock+, astonish+, astonishment, amaze+, amazement, startle+, stunned, astounded, awe,
  disbelief, taken aback
confusion: confuse+, confusion, puzzled, puzzlement, bewildered, bewilderment, perplexed, baffled
doubt: >
  doubt, doubtful+, skeptical+, sceptical+, skepticism, scepticism, suspicious+, suspicion, distrust+, unsure,
  uncertain, uncertainty
fear: >
  fear+, fearful+, afraid, scare+, frighten+, fright, terrified, terror, panic, panicked, panicking, horrified,
  dread+, alarmed, anxious+, anxiety, nervous+, worry+, concerned, uneasy, unease, uneasiness, tense, stress,
  stressed, apprehensive, apprehension, overwhelmed
sadness: >
  sad+, sadden+, unhappy+, sorrow, sorrowful+, grief, grieve+, mourn+, heartbroken, miserable, misery, depressed,
  despair+, gloomy, melancholy, dejected, devastated, upset, distress+, distraught, hurt, lonely+, hopeless+,
  disappoint+, disappointment, dismay+, dismayed
anger: >
  anger+, angry+, mad, furious+, fury, rage+, enraged, irate, livid, outrage+, annoy+, annoyance, irritate+,
  irritation, frustrate+, frustration, exasperated, exasperation, resent+, resentful, resentment, hostile, hostility,
  indignant, offended, impatient+, impatience, agitated, agitation
disgust: disgust+, revolted, revulsion, repulsed, contempt, contemptuous+, disdain+, disdainful, scorn+, scornful, hate+, hatred
shame: >
  shame, ashamed, embarrass+, embarrassment, humiliate+, humiliation, guilt, guilty+, regret+, regretful+, remorse,
  remorseful, sheepish+, shy+, awkward+, uncomfortable, discomfort
envy: envy+, envious+, jealous+, jealousy
boredom: bored, boredom, uninterested, disinterest+, indifferent+, indifference, apathetic, apathy
