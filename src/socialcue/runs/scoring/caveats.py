"""The caveats that must stand beside a run's scores."""

from collections import Counter, defaultdict

from socialcue.axes import AXES, ITEM_TYPES
from socialcue.core.outcomes import JUDGES, Outcome
from socialcue.core.results import WARNING, Counts
from socialcue.core.spec import WHICH_ROUTE
from socialcue.stats.intervals import FEWEST_RECORDINGS
from socialcue.stats.tallies import MOST_SLICES, Tallies
from socialcue.store.manifest import Manifest


class Caveats:
    """Counts what casts doubt on the scores in a stream of outcomes, and writes it as notes."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._recordings: dict[str, set[str]] = defaultdict(set)
        self._errors: Counter[str] = Counter()
        self._unread: Counter[str] = Counter()
        self._shrunk: Counter[str] = Counter()
        self._of_axes: Counter[tuple[str, str]] = Counter()
        self._served_by: Counter[str] = Counter()
        self._agent_spoke: set[bool] = set()
        self._no_answers: dict[str, set[str]] = defaultdict(set)

    def add(self, outcome: Outcome) -> None:
        if len(self._recordings[outcome.axis]) < FEWEST_RECORDINGS:
            self._recordings[outcome.axis].add(outcome.recording)
        for reply in outcome.replies:
            if reply.error and reply.finish in ("failed", "stop"):
                errors = self._errors if reply.finish == "failed" else self._unread
                errors[reply.error[:300]] += 1
            if reply.served_by:
                self._served_by[reply.served_by] += 1
            if reply.sent:
                self._shrunk[reply.sent] += 1
        if outcome.timeline:
            self._agent_spoke.add(bool(outcome.timeline.agent))
        # A call counts once, however many items are read from it.
        if (played := outcome.played) and played.no_answer:
            self._no_answers[played.no_answer].add(outcome.call_of or outcome.id)
        if outcome.parts.get(JUDGES) == "failed":
            self._errors.update(
                {f"{each.judge}: {each.reason}"[:300] for each in outcome.verdicts if each.score is None}
            )
        for axis in (AXES[name] for name in self._manifest.axes):
            if axis.item_type is ITEM_TYPES[outcome.axis]:
                self._of_axes.update(
                    (axis.name, text) for text in axis.presentation.caveats(outcome, self._manifest.settings)
                )

    def written(self, counts: Counts, tallies: Tallies) -> dict[str, list[str]]:
        manifest, notes = self._manifest, defaultdict(list)
        notes[WARNING] = [*manifest.flaws, *manifest.warnings]
        notes[WARNING] += [
            f"The service says that {name} gave {count:,} of the replies, in place of the model asked for."
            for name, count in self._served_by.most_common(3)
        ]
        no_answers = Counter({reason: len(calls) for reason, calls in self._no_answers.items()})
        notes[WARNING] += [
            f"Calls in which the agent's sound was no answer: {count:,}. {reason}."
            for reason, count in no_answers.most_common(3)
        ]
        is_mute = self._agent_spoke == {False} and not self._no_answers
        if is_mute and manifest.is_deployed:
            notes[WARNING].append(f"The agent spoke in no call, so the route is likely wrong. {WHICH_ROUTE}")
        for subject, note in manifest.suite_notes.items():
            if subject == "all" or subject.split(".")[0] in manifest.axes:
                notes[subject].append(note)
        notes["all"] += [*manifest.notes, *self._on_the_responses(counts)]
        notes["all"] += [
            f"The tag {tag!r} has over {MOST_SLICES} values, and is not sliced on."
            for tag in tallies.unsliced_tags()
        ]
        few = [axis for axis, found in self._recordings.items() if len(found) < FEWEST_RECORDINGS]
        for subject in ["all"] if few and len(few) == len(self._recordings) else few:
            notes[subject].append(
                f"With fewer than {FEWEST_RECORDINGS} recordings, items are treated as independent, "
                "so the intervals say nothing of other recordings."
            )
        for (subject, text), count in self._of_axes.items():
            notes[subject].append(text.replace("{count}", f"{count:,}"))
        return {subject: found for subject, found in notes.items() if found}

    def _on_the_responses(self, counts: Counts) -> list[str]:
        notes = [f"Failed ({count}): {error}" for error, count in self._errors.most_common(3)]
        notes += [f"Unread ({count}): {cause}" for cause, count in self._unread.most_common(3)]
        if counts.truncated:
            notes.append(f"Truncated replies: {counts.truncated}. Raise the limit with --param max_tokens=N.")
        if counts.unavailable:
            notes.append(
                f"Items whose media is unavailable, and which are in no score: {counts.unavailable}."
            )
        if self._shrunk:
            example = self._shrunk.most_common(1)[0][0]
            notes.append(
                f"To fit the route, {self._shrunk.total()} clips were made smaller. One was {example}."
            )
        return notes
