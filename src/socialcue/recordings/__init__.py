"""Turn any recording into one conversation. `build` and `observe` both start here.

files         finds the recordings, and tells by their names which files belong together
joining       makes two channels of a file for each party, or of a channel for each leg
recording     opens one as a media file, its transcript and the target's side
channels      finds the speech on each side. `observe` needs no more than this
gallery       composes one picture of a video for each person
stretches     cuts one mixed track where the speaker may change, and `voices` tells whose each stretch is
seating       watches the picture, and binds each speaker to a face
analysis      adds the speakers and words that the transcript lacks, and fits its `lines` to the sound
conversation  holds the result, from which `build` makes items
"""
