"""Turn any recording into one conversation. `build` and `observe` both start here.

files         finds the recordings, and tells by their names which files belong together
joining       makes two channels of a file for each party, or of a channel for each leg
recording     opens one as a media file, its transcript and the target's side
channels      finds the speech on each side. `observe` needs no more than this
analysis      adds the speakers and words that the transcript lacks, and fits its `lines` to the sound
conversation  holds the result, from which `build` makes items
"""
