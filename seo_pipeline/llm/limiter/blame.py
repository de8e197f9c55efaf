"""Whether a refusal is the fault of its prompt or of its setup, going by the other prompts.

Refusals come at once and replies take time, so the order of arrival proves nothing. What clears
a setup is a reply to a call that was sent after the refusal was heard.
"""

from dataclasses import dataclass

from seo_pipeline.llm.limiter.budget import STRIKES, Budget, remember
from seo_pipeline.llm.limiter.calls import Call

FEW_REFUSALS, MANY_REFUSALS = 5, 50
"""So many in a row condemn a setup that has never worked, and one that has. They cost nothing."""
_LATELY = 3600.0
_MOST_SUSPECTS = 128
_KEY_LENGTH = 16


@dataclass
class Blame:
    """What a budget knows of one call's prompt and setup."""

    budget: Budget
    call: Call

    def note_reply(self) -> None:
        budget, call = self.budget, self.call
        remember(budget.answered_at, call.setup, max(self._answered_at, call.sent_at))
        budget.suspects.pop(self._name, None)
        self.end_streak()

    def note_refusal(self, now: float) -> None:
        budget, call = self.budget, self.call
        call.refused_at = now
        remember(budget.suspects, self._name, [call.sent_at, now], _MOST_SUSPECTS)
        remember(budget.streaks, call.setup, budget.streaks.get(call.setup, 0) + 1)

    def convict(self) -> None:
        """Have the prompt's next refusal fail it at once."""
        if times := self.budget.suspects.get(self._name):
            times[1] = 0

    def end_streak(self) -> None:
        self.budget.streaks.pop(self.call.setup, None)

    @property
    def is_suspect(self) -> bool:
        return self._refused_at is not None

    @property
    def setup_worked_since(self) -> bool:
        """Tell whether another prompt was sent and answered since this one was refused."""
        return self._refused_at is not None and self._answered_at > self._refused_at

    @property
    def setup_looks_broken(self) -> bool:
        most = MANY_REFUSALS if self._answered_at else FEW_REFUSALS
        return self.budget.streaks.get(self.call.setup, 0) >= most

    def setup_looks_sound(self, now: float) -> bool:
        """Guess, for when no prompt is left to show it. A revoked key refuses all the last ones."""
        later = sum(
            name.startswith(self.call.setup) and sent_at > self._answered_at
            for name, (sent_at, _) in self.budget.suspects.items()
        )
        return bool(self._answered_at) and now - self._answered_at < _LATELY and later < STRIKES

    @property
    def _name(self) -> str:
        return f"{self.call.setup} {self.call.request.key[-_KEY_LENGTH:]}"

    @property
    def _answered_at(self) -> float:
        return self.budget.answered_at.get(self.call.setup, 0)

    @property
    def _refused_at(self) -> float | None:
        # The budget remembers across runs, but only so many prompts.
        times = self.budget.suspects.get(self._name)
        return times[1] if times else self.call.refused_at
