"""What a clip costs Qwen2.5-Omni and Qwen3-Omni in tokens, and how it is made to fit their context."""

from dataclasses import dataclass
from math import ceil
from typing import Self

from socialcue.core.errors import InputError
from socialcue.models import fitting
from socialcue.models.base import PaperInput
from socialcue.routes.base import Needs
from socialcue.routes.params import ClipParams

PAPER_INPUT = PaperInput(fps=2, params={"max_frames": 768})
"""The defaults of Qwen's own video loader, which the authors' servers use."""

# These are Qwen2.5-Omni's figures. Qwen3-Omni takes fewer tokens for the same clip.
_PATCH_SIDE = 28
_LEAST_PAIR_TOKENS, _MOST_PAIR_TOKENS = 160, 768
"""Frames are merged in pairs. A small picture is scaled up to 128 tokens, and its sides are rounded up."""
_SOUND_TOKENS_PER_S = 25
_TEXT_TOKENS = 2048
"""Kept free for the prompt and the reply."""
_USUAL_SIZE = (640, 360)


@dataclass(frozen=True)
class Sampling:
    """How much of a clip's picture the model gets."""

    frames: int
    pair_tokens: int
    sound_tokens: int
    is_shrunk: bool

    @classmethod
    def of(cls, needs: Needs, frames: int, most_frames: int) -> Self:
        """Fit a clip into the context.

        The rate first falls to 2 frames a second. Then the picture shrinks, and then the rate falls on.
        """
        params = ClipParams.of(needs.params)
        sound_tokens = ceil(needs.longest_s * _SOUND_TOKENS_PER_S) * needs.sound
        room = max(params.context_tokens - _TEXT_TOKENS - sound_tokens, _LEAST_PAIR_TOKENS)
        width, height = needs.size or _USUAL_SIZE
        patches = round(width / _PATCH_SIDE) * round(height / _PATCH_SIDE)
        whole = min(max(patches, _LEAST_PAIR_TOKENS), _MOST_PAIR_TOKENS)
        frames = min(frames, params.max_frames or most_frames)
        fewest_pairs = ceil(min(frames, fitting.frame_count(needs.longest_s, PAPER_INPUT.fps) + 1) / 2)
        pair_tokens = min(whole, max(room // fewest_pairs, _LEAST_PAIR_TOKENS))
        return cls(min(frames, room // pair_tokens * 2), pair_tokens, sound_tokens, pair_tokens < whole)

    @classmethod
    def at_most(cls, needs: Needs, most_frames: int) -> Self:
        """Fit the longest and largest clip of a run into the context."""
        return cls.of(
            needs, fitting.frame_count(needs.longest_s, needs.fps) * needs.picture or 1, most_frames
        )

    @property
    def clip_tokens(self) -> int:
        return ceil(self.frames / 2) * self.pair_tokens + self.sound_tokens

    @property
    def context_tokens(self) -> int:
        """The least context that holds the clip, a prompt and a reply."""
        return self.clip_tokens + _TEXT_TOKENS

    @property
    def max_pixels(self) -> int:
        return self.pair_tokens * _PATCH_SIDE**2


def check_context(label: str, needs: Needs, most_frames: int) -> None:
    context_tokens = ClipParams.of(needs.params).context_tokens
    sampling = Sampling.at_most(needs, most_frames)
    wanted_frames = fitting.frame_count(needs.longest_s, needs.fps) * needs.picture
    loses_rate = needs.keeps_rate and sampling.frames < wanted_frames
    if loses_rate or sampling.context_tokens > context_tokens:
        rate = f" at the paper's {needs.fps:g} frames a second" if loses_rate else ""
        raise InputError(
            f"A clip of {needs.longest_s:.0f} s does not fit the {context_tokens:,} tokens of {label}{rate}. "
            "If the model has a longer context, give it with --param context_tokens=N. Or use shorter items"
            + (", or leave out --paper and --param max_frames." if loses_rate else ".")
        )


def shrunk(sampling: Sampling) -> str:
    return f"scaled down to {sampling.max_pixels:,} pixels a frame, to fit the context"
