"""A model that hears the right words, and credits them to whoever is on screen. Camera twins must expose it.

    socialcue run SUITE --axes who --model python:benchmarks/camera_follower.py:answer --out runs/follower

It is `local` with one change: it takes every face that it sees for a talking one.
"""

from socialcue.models.local import seeing
from socialcue.models.local.model import answer as local_answer

seeing._FIT_OF_LIPS = dict.fromkeys(seeing._FIT_OF_LIPS, 1.0)


def answer(request):
    return local_answer(request, request.clip.samples())
