"""The tokens and cost of the calls behind the scores."""

from socialcue.core.calls import Reply
from socialcue.core.results import Spending


class UsageTotal:
    def __init__(self) -> None:
        self._calls = 0
        self._sums: dict[str, float | None] = {"input_tokens": 0, "output_tokens": 0, "cost_usd": 0}

    def add(self, reply: Reply) -> None:
        if reply.is_billed:
            self._calls += 1
            for name, total in self._sums.items():
                part = getattr(reply.usage, name)
                self._sums[name] = None if total is None or part is None else total + part

    def total(self) -> Spending:
        return Spending.model_validate({"calls": self._calls, **self._sums} if self._calls else {})
