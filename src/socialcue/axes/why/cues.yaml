# Words that show which kind of evidence a step cites. + adds the endings -s, -ed, -ing, -ly and -ness; a/b is
# either word. A phrase overrules the words in it, so those under `none` stop a word from counting.
visual: >
  visual+, body language, visible, visibly, i/we see/saw, i/we can/also see/saw, can be seen, is/are seen/shown, im seeing,
  video/footage/clip shows, on screen, camera, background, scene shows, lighting, lit,
  face+, facial+, expression, expressions, expressionless, eye+, eyebrow+, brow+, forehead, mouth, lip+, jaw, teeth,
  cheek+, chin, nose, tongue, head, heads, hair, neck, shoulder+, arm, arms, hand, hands, finger+, thumb+, fist+,
  palm+, chest, leg, legs, knee+, foot, feet, body, bodies, posture+, stance, gesture+, gesticulate+, movement+,
  smile+, grin+, smirk+, frown+, scowl+, grimace+, pout+, sneer+, wince+, wink+, blink+, squint+, blush+, beam+,
  tear+, tearful, teary, glance+, gaze+, stare+, glare+, peer+, look+, watch+ him/her/them/the, nod+, shrug+, lean+,
  slump+, slouch+, hunch+, fidget+, flinch+, recoil+, freeze+, froze, stiffen+, squirm+, bow+, crouch+, kneel+, knelt,
  wave+, point+ at/toward/towards, clap+, hug+, embrace+, kiss+, pat+, touch+, grab+, grip+, clutch+, clench+, push+,
  shove+, pull+, slap+, punch+, kick+, slam+, throw+, threw, toss+, rub+, wipe+, scratch+, tap+, fold+, handshake,
  high five+, hold+/held a/an/his/her/their/the, pick+ up, put+/set+ down, reach+ for/out, sip+, drink+, eat+,
  sit+, sat, seated, stand+, stood, walk+, run+/ran to/toward/towards/away/off/up/out, jump+, dance+, stumble+,
  step+/back+/move+/turn+ away/back/closer/toward/towards/around/forward/aside, turn+ to/his/her, storm+ out/off,
  leave+/left/enter+/exit+ the room, approach+ him/her/them, wear+, wore, dressed, uniform, door, table, desk, couch,
  sofa, chair, photo+, kitchen, office, classroom, restaurant, shirt, jacket, dress, glasses, hat, cry+, weep+, sweat+,
  pale, flush+, turn+/go+/went red, tremble+, shiver+, yawn+, pace+ back/around, hide+/hid behind, drop+ a/an/the,
  open+/close+/shut+/lift+/hit+/carry+/shake+/shook a/an/the, pound+, bang+, stomp+, beckon+, cower+, cringe+
verbal: >
  verbal+, word, words, wording, phrase+, sentence+, remark+, comment+, statement+, transcript, caption+, subtitle+,
  dialogue, topic+, language, say+/said that/he/she/they/it/i/you/no/yes/something/nothing/sorry/hello/goodbye,
  tell+, told, mention+, state+ that, states, stated, stating, explain+, describe+, discuss+, claim+, admit+,
  confess+, insist+, deny+, promise+, apologize+, apologise+, apology, thank+, greet+, compliment+, praise+, insult+,
  accuse+, accusation+, complain+, criticize+, criticise+, threaten+, warn+, announce+, declare+, argue+ that,
  joke+, tease+, quip+, swear+, curse+, refer+ to, call+ him/her/them/it/himself/herself, talk+/speak+/spoke about/of,
  conversation is/was about, conversation about/includes/centers/centres/revolves/turns, ask+, instruction+,
  recount+, bring+/brought up, story, stories, change+ the subject
# Verbal, unless the step is about the voice.
saying: >
  say+, said, reply+, respond+, response+, answers, answered, repeat+, exclaim+, agrees, agreed, disagrees, refuse+,
  urge+, reassure+, suggests to, offers to, introduce+
# These two are vocal together, as is `saying` with `manner`.
speaking: speak+, spoke, spoken, speech, talk+, word, words, delivery, question, questions
manner: >
  soft+, softer, quiet+, quick+, slow+, slower, fast, faster, rapid+, gently, calmly, firmly, sharply, flatly, harshly,
  hesitantly, hesitate+, haltingly, sarcastically, low, hushed, hurried+, rushed, clipped, slur+, drawn out, pace
vocal: >
  vocal+, voice+, tone, tones, pitch+, intonation, inflection, prosody, cadence, volume, loud+, louder, aloud, quieter,
  accent, monotone, monotonous+, hoarse+, breathy, breathless+, shrill, sound+, audible, audibly,
  speech/speaking rate/speed/speeds/quickens, rate/speed of speech/speaking, speak+/spoke/talk+ over, um, uh, filler,
  pause+, silence, silent+, is/stays/goes/falls/went/fell quiet, trail+ off, interrupt+, stutter+,
  stammer+, mumble+, mutter+, murmur+, whisper+, shout+, yell+, scream+, shriek+, squeal+, laugh+, laughter, giggle+,
  chuckle+, snort+, scoff+, sigh+, gasp+, groan+, moan+, grunt+, sob+, sniffle+, whimper+, hum, hums, humming, cough+,
  clear+ his/her/their throat, breath, breathing, exhale+, inhale+, stress+/emphasize+/emphasise+/draw+ the word, emphasis on,
  applause, music
external: >
  external, indicate+, indicative, indication+, signify+, imply+, signal+ that, suggesting, would expect,
  which/this/that/these suggest+/mean+/signal+/show+/convey+
# External too. Without a `referent` the step is about people at large, and cites nothing in the clip.
general: >
  usually, typically, generally, commonly, normally, traditionally, conventionally, universally, socially,
  often indicate+/mean+/signal+/show+/suggest+/convey+/reflect+/accompany+/come+/use+/associated/a/an/express+,
  can/may indicate/mean/signal/suggest/convey, sign+/signal+/marker+/hallmark+/symptom+ of, a sign, associated with,
  characteristic/typical of, tend+ to, in general, in my experience, people often/who/tend/rarely/do/dont/are/only,
  most/many people, when people/someone, someone/anyone who, common, customary, culture+, cultural+, etiquette, norm,
  norms, convention+, tradition+, is/are considered/known, are expected/supposed, known to/for, well known,
  is/are polite/rude/impolite/normal/unusual to, it is polite/rude/impolite/normal/unusual
referent: >
  he, she, him, her, his, hes, shes, i, we, this, these, both, here, they, man, mans, men, woman, womans, women, boy,
  boys, girl, girls, lady, the/that person/speaker/child/couple/host/caller/agent/other/two/group/audience
none: >
  look+ like/for/forward/after, looking at the options, let me look, im looking, sound+ like, face+ a/the problem,
  on the other hand, at hand, stand+/stood out/for, tell+/told me/us, id/would say, to say, safe to say, body of,
  tone of the conversation/scene/interaction, the question asks, pull+ through, push+ back
