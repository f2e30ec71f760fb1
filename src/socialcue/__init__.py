"""Test whether an audio-visual model can take part in a conversation: who, when, how and why.

The names in `__all__` are the public API. Every module of the package is private.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# onnxruntime, which runs the local networks, would otherwise report to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_HOMES = {
    "api": ("export_clips", "dry_run", "probe", "run", "score", "show"),
    "core.errors": ("InputError", "ProbeError", "ServiceError", "SocialcueError", "StoppedError"),
    "suites.suite": ("Fetched", "Suite"),
    "core.outcomes": ("Outcome",),
    "core.results": ("Estimate", "Results"),
    "core.settings": ("Execution", "Settings"),
    "media.clip": ("Clip",),
    "models.base": ("Request",),
    "agents.stream": ("Chunk", "Stream"),
    "report.compare": ("Comparison", "compare"),
    "report.export": ("export",),
    "report.gate": ("Gate", "gate"),
    "report.page": ("write_report",),
    "report.rating": ("rate",),
    "runs.dry_run": ("Destination",),
    "runs.probe": ("Probe",),
    "runs.opening": ("Run", "open_run"),
    "runs.importing": ("import_answers", "import_models"),
    "runs.observing": ("observe",),
    "suites": ("fetch", "load_suite", "save_suite"),
    "suites.building": ("Built", "build"),
    "suites.check": ("check",),
    "core.audit": ("Audit",),
    "suites.stage": ("stage",),
}

if TYPE_CHECKING:
    from socialcue.agents.stream import Chunk as Chunk, Stream as Stream
    from socialcue.api import (
        dry_run as dry_run,
        export_clips as export_clips,
        probe as probe,
        run as run,
        score as score,
        show as show,
    )
    from socialcue.core.audit import Audit as Audit
    from socialcue.core.errors import (
        InputError as InputError,
        ProbeError as ProbeError,
        ServiceError as ServiceError,
        SocialcueError as SocialcueError,
        StoppedError as StoppedError,
    )
    from socialcue.core.outcomes import Outcome as Outcome
    from socialcue.core.results import Estimate as Estimate, Results as Results
    from socialcue.core.settings import Execution as Execution, Settings as Settings
    from socialcue.media.clip import Clip as Clip
    from socialcue.models.base import Request as Request
    from socialcue.report.compare import Comparison as Comparison, compare as compare
    from socialcue.report.export import export as export
    from socialcue.report.gate import Gate as Gate, gate as gate
    from socialcue.report.page import write_report as write_report
    from socialcue.report.rating import rate as rate
    from socialcue.runs.dry_run import Destination as Destination
    from socialcue.runs.importing import import_answers as import_answers, import_models as import_models
    from socialcue.runs.observing import observe as observe
    from socialcue.runs.opening import Run as Run, open_run as open_run
    from socialcue.runs.probe import Probe as Probe
    from socialcue.suites import fetch as fetch, load_suite as load_suite, save_suite as save_suite
    from socialcue.suites.building import Built as Built, build as build
    from socialcue.suites.check import check as check
    from socialcue.suites.stage import stage as stage
    from socialcue.suites.suite import Fetched as Fetched, Suite as Suite

    __all__: list[str]
else:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name):
        """Each name is loaded on first use, so that `socialcue --help` imports nothing heavy."""
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module 'socialcue' has no attribute {name!r}")

    def __dir__():
        return __all__
