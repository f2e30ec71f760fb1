# Everything that is drawn and does not move. A shape is "KIND COLOUR x,y x,y ...", with y downwards:
#   box: two corners    oval: the centre, then the radii    polygon, blob (rounded): the corners
#   strokeN: a smooth line, N wide
# A figure's origin is the centre of its head. A set is 640 by 360.

colours:
  red: "#d63a35"
  orange: "#f08a24"
  yellow: "#f5cd2f"
  green: "#2f9e55"
  blue: "#2d6fd6"
  purple: "#8548b8"
  pink: "#f48fb8"
  white: "#f7f7f4"
  black: "#2a2b31"
# `hair` lists the colours that stand out against a skin.
skins:
  fair: {colour: "#fbdcc4", hair: [black, brown, auburn, blond]}
  light: {colour: "#f0c39c", hair: [black, brown, auburn]}
  tan: {colour: "#d9a271", hair: [black, brown, auburn]}
  brown: {colour: "#b57a4e", hair: [black, brown, grey]}
  dark: {colour: "#96603c", hair: [black, grey]}
hair_colours: {black: "#25212a", brown: "#5c3a24", auburn: "#a5472a", blond: "#dba53f", grey: "#b9bcc4"}

body:
  torso:
    - blob cloth -98,260 -98,260 -96,130 -80,86 -24,72 24,72 80,86 96,130 98,260 98,260
    - stroke3 fold -66,150 -68,200 -68,250
    - stroke3 fold 66,150 68,200 68,250
    - blob skin -18,40 18,40 18,70 24,80 0,98 -24,80 -18,70
    - oval shade 0,52 18,16
  ear: ["oval skin 0,4 9,13"]
  head: ["blob skin -52,-58 52,-58 52,20 32,60 -32,60 -52,20"]
noses:
  -1: ["stroke3 shade 0,6 -12,20 -1,21"]
  0: ["stroke3 shade -5,17 0,23 5,17"]
  1: ["stroke3 shade 0,6 12,20 1,21"]
marks:
  happy:
    - oval blush -29,18 9,6
    - oval blush 29,18 9,6
  sad:
    - "blob #58b7f2 -25,7 -25,7 -33,23 -25,30 -17,23"
    - "blob #58b7f2 25,7 25,7 33,23 25,30 17,23"
  angry:
    - oval blush -28,17 11,5
    - oval blush 28,17 11,5
  worried:
    - "blob #8fd3fa 36,-4 36,-4 29,14 36,20 43,14"

garments:
  jacket:
    - "polygon #f4f1ea -24,78 0,96 24,78 17,250 -17,250"
    - polygon fold -22,70 -44,84 -36,108 -42,116 -17,170
    - polygon fold 22,70 44,84 36,108 42,116 17,170
  sweater:
    - stroke10 fold -25,76 -16,96 16,96 25,76
    - box fold -66,168 66,180
    - box fold -66,188 66,193
  shirt:
    - stroke2.5 fold 0,96 0,250
    - polygon fold -20,68 0,95 -18,108 -36,78
    - polygon fold 20,68 0,95 18,108 36,78
    - "oval #f4f1ea 0,118 3,3"
    - "oval #f4f1ea 0,148 3,3"
    - "oval #f4f1ea 0,178 3,3"
  hoodie:
    - stroke20 fold -42,72 -26,100 26,100 42,72
    - "stroke3 #f4f1ea -14,106 -16,150"
    - "stroke3 #f4f1ea 14,106 16,142"

# `for` is who gets a style when the script names none.
hair:
  long:
    for: woman
    behind: ["blob hair -60,-74 60,-74 68,20 80,112 -80,112 -68,20"]
    front:
      - blob hair 4,-68 4,-68 -46,-68 -60,-24 -54,16 -54,16 -46,-32 -14,-42 4,-54 4,-54
      - blob hair 2,-68 2,-68 46,-68 60,-24 54,16 54,16 46,-32 20,-42 2,-54 2,-54
  bob:
    for: woman
    behind: ["blob hair -62,-76 62,-76 70,20 70,60 30,62 -30,62 -70,60 -70,20"]
    front: ["blob hair -54,-72 54,-72 58,-6 58,-6 44,-40 44,-40 0,-44 -44,-40 -44,-40 -58,-6 -58,-6"]
  bun:
    for: woman
    behind:
      - oval hair 0,-78 25,22
      - oval hair 0,-20 57,50
    front: ["blob hair -52,-70 52,-70 56,-4 56,-4 44,-38 12,-46 -8,-54 -8,-54 -24,-44 -46,-36 -56,-4 -56,-4"]
  curly:
    for: woman
    behind:
      - oval hair 0,-16 66,62
      - oval hair -62,18 21,21
      - oval hair -64,-16 22,22
      - oval hair -50,-50 24,24
      - oval hair -19,-70 25,23
      - oval hair 19,-70 25,23
      - oval hair 50,-50 24,24
      - oval hair 64,-16 22,22
      - oval hair 62,18 21,21
    front:
      - oval hair -42,-46 17,15
      - oval hair -16,-55 19,14
      - oval hair 16,-55 19,14
      - oval hair 42,-46 17,15
  short:
    for: man
    front: ["blob hair -56,-72 56,-72 54,-4 54,-4 46,-22 42,-42 42,-42 0,-46 -42,-42 -42,-42 -46,-22 -54,-4 -54,-4"]
  quiff:
    for: man
    front:
      - blob hair -56,-66 -10,-74 44,-92 44,-92 44,-68 58,-54 54,-4 54,-4 44,-44 44,-44 -6,-42 -40,-48 -40,-48 -46,-24 -54,-4 -54,-4
  bearded:
    for: man
    beard: ["blob stubble -52,0 -52,0 -38,22 0,22 38,22 52,0 52,0 52,34 28,68 -28,68 -52,34"]
    front: ["blob hair -54,-68 54,-68 53,2 53,2 46,-24 40,-48 0,-44 -40,-48 -46,-24 -53,2 -53,2"]
  tousled:
    for: man
    front:
      - blob hair -56,-70 56,-70 55,-4 55,-4 44,-42 0,-48 -44,-42 -55,-4 -55,-4
      - oval hair -40,-52 17,15
      - oval hair -18,-62 19,18
      - oval hair 10,-64 20,19
      - oval hair 37,-54 18,16

# Drawn in front of a figure, over half of its face and mouth.
props:
  plant:
    - "stroke5 #2c6b3f -44,200 -40,110 -34,40"
    - "blob #35824b -38,76 -38,76 -84,30 -66,-30 -24,-62 -24,-62 4,-10 4,56"
    - "stroke2 #8cc79a -38,72 -36,0 -31,-46"
    - "blob #4c9f60 -40,130 -40,130 -98,112 -112,48 -112,48 -54,68"
    - "blob #4c9f60 -40,136 -40,136 -22,78 36,66 36,66 20,122"
    - "polygon #b9623c -80,150 -4,150 -16,250 -68,250"
    - "box #cc7449 -86,142 2,160"

sets:
  home:
    - "box #f1e3cf 0,0 640,360"
    - "box #d9c3a5 0,268 640,360"
    - "box #fffaf0 0,262 640,270"
    - "box #fffaf0 250,36 390,176"
    - "box #bfe0f2 258,44 382,168"
    - "oval #ffffff 292,76 22,9"
    - "box #fffaf0 317,40 323,172"
    - "box #fffaf0 254,103 386,109"
    - "blob #d99a84 228,26 228,26 268,26 268,26 256,120 250,196 250,196 228,196 228,196"
    - "blob #d99a84 412,26 412,26 372,26 372,26 384,120 390,196 390,196 412,196 412,196"
    - "box #a67c55 30,40 110,104"
    - "box #e4efd9 36,46 104,98"
    - "polygon #8fb58a 36,98 62,64 78,84 88,74 104,98"
    - "box #a67c55 520,92 630,99"
    - "box #7c9cb5 530,54 542,92"
    - "box #d98f6c 544,48 554,92"
    - "box #d9bf6c 556,58 570,92"
    - "oval #8fb58a 602,64 17,16"
    - "box #c98b6b 592,76 612,92"
  office:
    - "box #dfe7ec 0,0 640,360"
    - "box #b9c6cf 0,272 640,360"
    - "box #97a6b1 214,34 426,176"
    - "box #fbfdfe 219,39 421,171"
    - "box #9cc3e0 250,120 274,156"
    - "box #9cc3e0 288,100 312,156"
    - "box #9cc3e0 326,110 350,156"
    - "box #f0b47c 364,66 388,156"
    - "box #97a6b1 520,24 640,210"
    - "box #cfe8f7 526,30 640,204"
    - "box #aec9dc 538,110 574,204"
    - "box #9cb9cf 582,74 626,204"
    - "oval #66757f 56,60 27,27"
    - "oval #fbfdfe 56,60 23,23"
    - "stroke3 #66757f 56,60 56,44"
    - "stroke3 #66757f 56,60 67,66"
  studio:
    - "box #39446b 0,0 640,360"
    - "polygon #4d5a88 150,0 190,0 300,300 40,300"
    - "polygon #4d5a88 450,0 490,0 600,300 340,300"
    - "box #6b5a66 0,290 640,360"
    - "blob #8f3446 0,0 0,0 70,0 70,0 56,150 22,210 40,360 40,360 0,360 0,360"
    - "blob #8f3446 640,0 640,0 570,0 570,0 584,150 618,210 600,360 600,360 640,360 640,360"
    - "box #76293a 0,0 640,18"
    - "oval #ffe9a8 170,18 18,9"
    - "oval #ffe9a8 470,18 18,9"
    - "polygon #e8c66a 320,36 328,58 351,58 333,72 340,95 320,81 300,95 307,72 289,58 312,58"
  forest:
    - "box #f4d7b5 0,0 640,360"
    - "oval #fcefd0 330,70 34,34"
    - "polygon #c2b3c4 0,220 120,90 230,190 330,130 440,200 540,80 640,190 640,360 0,360"
    - "blob #9db596 -80,400 -60,210 180,200 380,260 700,190 720,400"
    - "box #7f9c7d 0,300 640,360"
    - "box #6e5a4a 26,220 38,310"
    - "polygon #587d68 32,40 68,140 54,140 84,236 -20,236 10,140 -4,140"
    - "box #6e5a4a 602,220 614,310"
    - "polygon #587d68 608,60 642,150 628,150 658,240 558,240 588,150 574,150"
