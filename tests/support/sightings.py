"""What watching a gallery would find, made up from who speaks when. No network runs."""

import numpy as np

from socialcue.faces.views import find_views
from socialcue.faces.watching import SIGHTING, Watched

SIZE = (640, 360)
LEFT, MIDDLE, RIGHT = (110, 150), (320, 150), (530, 150)


def watched(duration_s, lips, cuts_s=(), hidden=None, side=70):
    """`lips` gives, for each centre, the spans in which the lips there move. `hidden` those of no face."""

    def is_in(at_s, spans):
        return any(start_s <= at_s < end_s for start_s, end_s in spans)

    times_s = np.arange(round(duration_s * 10)) / 10
    rows = [
        (at_s, *centre, side, 0.01 + 0.05 * (frame % 2 and is_in(at_s, spans)))
        for frame, at_s in enumerate(times_s)
        for centre, spans in lips.items()
        if not is_in(at_s, (hidden or {}).get(centre, ()))
    ]
    return Watched(times_s, np.array(cuts_s, float), np.array(rows, SIGHTING))


def views(duration_s, lips, **options):
    return find_views(watched(duration_s, lips, **options), SIZE, duration_s, 4)


def lips_of(rows, seats):
    """Each seated speaker's lips move in their own rows."""
    return {centre: [(a, b) for who, a, b, _ in rows if who == name] for name, centre in seats.items()}
