"""Find when someone speaks, and what kind of speech it is.

audible   follows a live agent's own channel as it plays, and gives its edges to the millisecond
activity  hears the channels of a recorded call together, and so can tell speech from the other side's leak
garbled   notices speech that is played in the wrong format, and `copies` an echo of the caller
kinds     tells a backchannel from an interruption, by its words or its length
frames    measures short frames of sound, and `spans` does arithmetic on stretches of time
"""
