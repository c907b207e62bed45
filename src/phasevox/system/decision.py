"""From scores to a verdict: accept only on enough evidence, and say where it does not reach.

A trial must pass two tests. Its score must reach the threshold of the operating point. And its steady score,
that of the streams which ignore a fixed filter, must clear a bar. Two strangers in one room or on one kind of
line sound alike, by an amount that no model can predict; but they stay well short of what each side scores
against itself. So the bar is a share of that self-score, which grows as the two sides depart from familiar
recordings in the same way.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from phasevox.scoring.calibration import Calibration
from phasevox.scoring.metrics import SRE08, Cost
from phasevox.system.familiarity import NARROWBAND, Traits
from phasevox.system.validation import Strangers, Validation

LEAST_SHARE, MOST_SHARE = 0.3, 0.69  # of the self-score
SELF_MARGIN = 2.0  # strangers' deviations that are added to it, since it is measured on little speech
DEVIATIONS = 2.5  # that a steady score must also stand above strangers'
MIN_OTHERS = 5  # people of a speaker set, for them to serve as a reference
MAD_TO_DEVIATION = 1.4826

Verdict = Literal["accepted", "rejected", "cannot tell"]


class Doubt(NamedTuple):
    why: str
    remedy: str


ADAPT = "Give `phasevox adapt` recordings of five or more other people, made like these."
CHOOSE = "Choose a stretch with one voice, by --start and --end."
UNVALIDATED = Doubt("The model was trained on too few people for any to be left out and set a threshold.", ADAPT)
USELESS = Doubt("The model was no better than chance on people whom it had not trained on.", "Train it on more speech.")
ALIKE = Doubt("Both sides differ in the same way from what the model was validated on, as in one room.", ADAPT)
SHARED = Doubt("Two strangers who share a room, a line or their words can score this high.", ADAPT)
OTHERS = Doubt("The other people in the set score nearly as high on this recording.", ADAPT)


class Trial(NamedTuple):
    """One enrolled voice against the test."""

    voice: Traits
    fused: float  # the score before any calibration
    steady: float
    reliability: float


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    score: float
    threshold: float | None  # None where no score would do
    doubts: list[Doubt]
    is_llr: bool = False  # the score can be quoted as a log-likelihood ratio
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Judge:
    """A model's rule for decisions."""

    calibration: Calibration | None
    on_evaluation: Calibration | None  # where the scores are not calibrated, this places the threshold
    validation: Validation

    def judge(self, trial: Trial, test: Traits, others: Sequence[Trial], cost: Cost, among: int) -> Judgement:
        """others : the same test against other people of the set. among : how many the best is picked from."""
        score, others = self._calibrated(trial.fused, trial), others if len(others) >= MIN_OTHERS else ()
        strange, mixed = self._strange(trial.voice, test), _mixed(trial.voice, test)
        doubts = strange + mixed + [UNVALIDATED] * (self.validation.people == 0)
        if self.on_evaluation and self.on_evaluation.scale <= 0:
            return Judgement("cannot tell", score, None, [USELESS])
        if len(mixed) > 1 or (strange and not self.validation.familiarity):
            return Judgement("cannot tell", score, None, doubts)

        # The best of several must also be likelier than a stranger, were half of all voices strangers.
        log_odds = max(cost.threshold, math.log(among)) if among > 1 else cost.threshold
        sharing = 1.0 if mixed else self.validation.sharing(trial.voice, test, [other.voice for other in others])
        bar, cause = max(self._bars(trial, test, others, sharing, log_odds), default=(-math.inf, SHARED))
        threshold, raised = self._threshold(log_odds), self._calibrated(trial.fused + bar - trial.steady, trial)
        if threshold is None and bar == -math.inf:
            return Judgement("cannot tell", score, None, doubts)
        if threshold is None or doubts:
            threshold = raised if threshold is None else max(threshold, raised)
        elif threshold <= score < raised:
            threshold, doubts = raised, [cause]

        is_explained = bool(others) and doubts == strange and sharing < 0.5  # the others were recorded like this too
        verdict: Verdict = "cannot tell" if doubts and not is_explained else "rejected"
        if score >= threshold:
            verdict = "accepted"
        if doubts or not self.calibration:
            return Judgement(verdict, score, threshold, doubts)
        interval = self.validation.interval(score, trial.fused, trial.reliability)
        return Judgement(verdict, score, threshold, doubts, is_llr=True, interval=interval)

    def _calibrated(self, fused: float, trial: Trial) -> float:
        if not self.calibration or math.isinf(fused):
            return fused
        return float(self.calibration.apply(np.array(fused), trial.reliability))

    def _threshold(self, log_odds: float) -> float | None:
        if self.calibration:
            return log_odds
        return (log_odds - self.on_evaluation.offset) / self.on_evaluation.scale if self.on_evaluation else None

    def _strange(self, voice: Traits, test: Traits) -> list[Doubt]:
        doubts, known = [], self.validation.familiarity
        for side, traits in {"enrolment": voice, "test": test}.items():
            if cause := known.strangeness(traits) if known else NARROWBAND * traits.is_narrowband:
                doubts.append(Doubt(f"The {side} is unlike what the model was validated on: {cause}.", ADAPT))
        return doubts or [ALIKE] * bool(known and known.sharing(voice, test) >= 1)

    def _bars(
        self, trial: Trial, test: Traits, others: Sequence[Trial], sharing: float, log_odds: float
    ) -> list[tuple[float, Doubt]]:
        """What the steady score must reach, each with the doubt that falling short of it leaves."""
        strangers, bars = self.validation.strangers or Strangers(0, 0), []
        # Out in a Gaussian's tail, each further nat of odds costs 1/z deviations.
        deviations = DEVIATIONS + (log_odds - SRE08.threshold) / DEVIATIONS
        if self.validation.strangers:
            bars.append((strangers.mean + deviations * strangers.deviation, SHARED))
            bars.append((strangers.mean + sharing * strangers.shared_rise * trial.reliability, SHARED))

        sides = [side for side in (trial.voice, test) if side.self_reliability]
        rise = sum(side.self_score - strangers.mean for side in sides)
        if rise > 0:
            self_score = rise / sum(side.self_reliability for side in sides) * trial.reliability
            share = LEAST_SHARE + sharing * (MOST_SHARE - LEAST_SHARE)
            bars.append((strangers.mean + share * (self_score + SELF_MARGIN * strangers.deviation), SHARED))

        if others:
            scores = np.array([other.steady for other in others])
            centre = float(np.median(scores))  # one of them may well be the speaker
            spread = MAD_TO_DEVIATION * float(np.median(np.abs(scores - centre)))
            bars.append((centre + deviations * max(spread, strangers.deviation), OTHERS))
        return bars


def _mixed(voice: Traits, test: Traits) -> list[Doubt]:
    """If both are, they may share a third voice, such as an agent's or an announcement's."""
    sides = [side for side, traits in {"enrolment": voice, "test": test}.items() if traits.has_several_voices]
    return [Doubt(f"The {side} seems to hold several voices.", CHOOSE) for side in sides]
