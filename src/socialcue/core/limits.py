"""Sizes well above real use. Past them, input is refused at once instead of exhausting the machine."""

SUITE_ITEMS = 200_000
TEXT_FILE_BYTES = 200_000_000
"""A suite, a sheet or an import table."""
TRANSCRIPT_BYTES = 50_000_000
CLIP_S = 1800.0
CLIP_BYTES = 1_000_000_000
SWEEP_CUTS = 2000
REPLY_CHARACTERS = 1_000_000
LAG_S = 0.05
"""How far our own sending may fall behind real time, in a live call that is to be scored."""
SOUND_S = 30.0
"""A sound that is played into a reply."""
