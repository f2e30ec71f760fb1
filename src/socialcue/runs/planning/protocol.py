"""Complete `--paper` for one model and suite, with what the authors' protocol asks beyond the preset."""

from typing import Any

from socialcue.core.console import log
from socialcue.core.protocol import PaperProtocol
from socialcue.core.settings import Settings
from socialcue.models.base import Model
from socialcue.routes.base import Route
from socialcue.runs import upgrade
from socialcue.store.manifest import Manifest
from socialcue.suites.suite import Suite


def under_protocol(
    route: Route, suite: Suite, settings: Settings, resumed: Manifest | None
) -> tuple[Settings, PaperProtocol | None]:
    """Return the run's settings and protocol. A run that is resumed keeps the protocol that it began with."""
    if settings.preset != "paper" or not isinstance(route, Model):
        return settings, None
    from socialcue.suites import socialomni
    from socialcue.suites.socialomni.protocol import SAMPLING

    if resumed and (as_it_began := upgrade.earlier_paper_settings(resumed, route, settings)):
        return as_it_began, None
    kept = resumed and resumed.protocol
    protocol = kept or socialomni.paper_protocol(suite)
    if protocol.commit is None and suite.origin.get("benchmark") == socialomni.NAME:
        log.warning(
            "This run uses socialcue's prompts and rubric, and not those of SocialOmni's authors. For "
            "theirs, run: socialcue fetch socialomni --first 1" + ", and then add --fresh" * bool(kept)
        )
    who_clip = settings.who_clip if "who_clip" in settings.model_fields_set else "to-span"
    settings = settings.replace(who_clip=who_clip, params=SAMPLING | settings.params)
    return _with_media_for(route, settings), protocol


def _with_media_for(model: Model[Any], settings: Settings) -> Settings:
    """Send every frame to a service that samples a video itself, and the authors' rate to any other."""
    if not settings.sends_source_frames or (paper := model.paper_input()) is None:
        return settings
    if paper.as_video is not None:
        return settings.replace(params={**paper.as_video, **settings.params})
    return paper.as_frames(settings)
