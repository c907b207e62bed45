"""From scores to a verdict: accept only on enough evidence, and say where it does not reach.

A trial must pass two tests. Its score must reach the threshold of the operating point. And its steady score,
that of the streams which ignore a fixed filter, must clear a bar. Two strangers in one room or on one kind of
line sound alike, by an amount that no model can predict; but they stay well short of what each side scores
against itself. So the bar is a share of that self-score, which grows as the two sides depart from familiar
recordings in the same way.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from phasevox.scoring.calibration import Calibration
from phasevox.scoring.metrics import SRE08, Cost
from phasevox.system.decisions.familiarity import NARROWBAND, Traits
from phasevox.system.decisions.validation import Strangers, Validation

# A bar is a share of the self-score, plus some deviations of strangers' scores.
BAR_IF_MATCHED = 0.3, 0.6  # with a reference of people who were recorded like the case
BAR_IF_FAMILIAR = 0.2, 2.0  # without one, a model can miss that both sides share a microphone or their words
BAR_IF_SHARED = 0.765, 0.38
BAR_IN_AN_ECHO = 0.748, 1.5  # nothing else makes strangers so alike
DEVIATIONS = 2.5  # that a steady score must also stand above strangers'
FEW = 10  # candidates, for whom that is still enough
MIN_OTHERS = 5  # people of a speaker set, for them to serve as a reference
REFERENCE_MARGIN = 1.0  # deviations that are added to a threshold which follows their scores
SPREAD_TRUSTED = 0.7  # the share of their spread that counts, since so few show it poorly
KEPT_FOR_ONE, KEPT_FOR_SEVERAL = 0.55, 0.85  # of the sharing that they have too, by the number of candidates
MOSTLY = 0.75  # of a voice that was trained on
MAD_TO_DEVIATION = 1.4826
UNKNOWN = Strangers(0, 0)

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
    likeness: float = 0.0  # of the voice to someone whom the model was trained on


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    score: float
    threshold: float | None  # None where no score would do
    doubts: list[Doubt]
    is_llr: bool = False  # the score can be quoted as a log-likelihood ratio
    interval: tuple[float, float] | None = None


class Expected(NamedTuple):
    """Of strangers who are tried against one voice."""

    strangers: Strangers | None
    threshold: float | None
    share_trained_on: float = 0.0


@dataclass(frozen=True)
class Judge:
    """A model's rule for decisions."""

    calibration: Calibration | None
    on_evaluation: Calibration | None  # where the scores are not calibrated, this places the threshold
    validation: Validation

    def judge(self, trial: Trial, test: Traits, others: Sequence[Trial], cost: Cost, among: int) -> Judgement:
        """others : the same test against other people of the set. among : how many the best is picked from."""
        score = self._calibrated(trial.fused, trial)
        if self.on_evaluation and self.on_evaluation.scale <= 0:
            return Judgement("cannot tell", score, None, [USELESS])

        # The best of several must also be likelier than a stranger, were half of all voices strangers.
        log_odds = max(cost.threshold, math.log(among)) if among > 1 else cost.threshold
        expected = self._expected(trial, log_odds)
        strange, mixed = self._strange(trial.voice, test), _mixed(trial.voice, test)
        if expected.threshold is None and not expected.strangers:
            return Judgement("cannot tell", score, None, [UNVALIDATED])
        if len(mixed) > 1 or (strange and not self.validation.familiarity):
            return Judgement("cannot tell", score, None, strange + mixed)

        others = others if len(others) >= MIN_OTHERS else ()
        if others:
            expected = self._referred(expected, others, log_odds)
        kept = KEPT_FOR_ONE if among == 1 else KEPT_FOR_SEVERAL
        sharing = 1.0 if mixed else self.validation.sharing(trial.voice, test, [other.voice for other in others], kept)
        # Out in a Gaussian's tail, each further nat of odds, or of chances for a stranger, costs 1/z deviations.
        further = cost.threshold - SRE08.threshold + math.log(max(among / FEW, 1))
        deviations = DEVIATIONS + further / DEVIATIONS
        bar, cause = max(_bars(trial, test, expected, sharing, deviations, has_others=bool(others)))
        threshold, doubts = expected.threshold, strange + mixed
        raised = self._calibrated(trial.fused + bar - trial.steady, trial)
        if threshold is None:
            threshold = raised
        elif doubts:
            threshold = max(threshold, raised)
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

    def _expected(self, trial: Trial, log_odds: float) -> Expected:
        """For a voice that is partly of training recordings, between what holds for new voices and for those."""
        strangers, trained_on = self.validation.strangers, self.validation.trained_on
        if self.calibration:
            return Expected(strangers, log_odds)
        threshold = self.on_evaluation.score_for(log_odds) if self.on_evaluation else None
        share = trained_on.share(trial.likeness) if trained_on else 0.0
        if not strangers or threshold is None:
            if trained_on and share > MOSTLY:
                return Expected(trained_on.strangers, trained_on.calibration.score_for(log_odds), share)
            return Expected(strangers, threshold)

        def between(new: float, known: float) -> float:
            return new + share * (known - new)

        if trained_on:
            threshold = between(threshold, trained_on.calibration.score_for(log_odds))
            strangers = Strangers(*map(between, astuple(strangers), astuple(trained_on.strangers)))
        # More speech shows more of any likeness, a stranger's too.
        stretch = trial.reliability / (self.validation.reliability or trial.reliability)
        return Expected(strangers, strangers.mean + stretch * (threshold - strangers.mean), share)

    def _referred(self, expected: Expected, others: Sequence[Trial], log_odds: float) -> Expected:
        """Moved by how far the other people's scores stand from what was expected of them."""
        strangers, threshold = expected.strangers or UNKNOWN, expected.threshold
        means = np.array([(self._expected(other, log_odds).strangers or UNKNOWN).mean for other in others])
        if threshold is not None and expected.strangers and not self.calibration:
            rise = float(np.mean([other.fused for other in others] - means))
            threshold += rise + REFERENCE_MARGIN * strangers.deviation * (1 - expected.share_trained_on / 2)
        rises = [other.steady for other in others] - means
        centre = float(np.median(rises))  # one of them may well be the speaker
        spread = MAD_TO_DEVIATION * float(np.median(np.abs(rises - centre)))
        deviation = (
            strangers.deviation * max(SPREAD_TRUSTED * spread / strangers.spread, 1) if strangers.spread else spread
        )
        strangers = replace(strangers, mean=strangers.mean + centre, deviation=deviation)
        return Expected(strangers, threshold, expected.share_trained_on)

    def _strange(self, voice: Traits, test: Traits) -> list[Doubt]:
        doubts, known = [], self.validation.familiarity
        for side, traits in {"enrolment": voice, "test": test}.items():
            if cause := known.strangeness(traits) if known else NARROWBAND * traits.is_narrowband:
                doubts.append(Doubt(f"The {side} is unlike what the model was validated on: {cause}.", ADAPT))
        return doubts or [ALIKE] * bool(known and known.sharing(voice, test) >= 1)


def _bars(
    trial: Trial, test: Traits, expected: Expected, sharing: float, deviations: float, *, has_others: bool
) -> list[tuple[float, Doubt]]:
    """What the steady score must reach, each with the doubt that falling short of it leaves."""
    cause = OTHERS if has_others else SHARED
    strangers, bars = expected.strangers or UNKNOWN, [(-math.inf, cause)]
    if expected.strangers:
        bars.append((strangers.mean + deviations * strangers.deviation, cause))
    if sharing:
        bars.append((strangers.mean + sharing * strangers.shared_rise * trial.reliability, SHARED))

    sides = [side for side in (trial.voice, test) if side.self_reliability]
    rise = sum(side.self_score - strangers.mean for side in sides)
    if rise > 0 and expected.share_trained_on < MOSTLY:
        self_score = rise / sum(side.self_reliability for side in sides) * trial.reliability
        # A model that has not tried shared conditions was adapted, or validated on the user's own recordings.
        least = BAR_IF_MATCHED if has_others or not strangers.shared_rise else BAR_IF_FAMILIAR
        familiar, shared, echoing = (
            share * self_score + margin * strangers.deviation
            for share, margin in (least, BAR_IF_SHARED, BAR_IN_AN_ECHO)
        )
        unfamiliar = shared + min(trial.voice.echo, test.echo) * (echoing - shared)
        bars.append((strangers.mean + familiar + sharing * (unfamiliar - familiar), SHARED))
    return bars


def _mixed(voice: Traits, test: Traits) -> list[Doubt]:
    """If both are, they may share a third voice, such as an agent's or an announcement's."""
    sides = [side for side, traits in {"enrolment": voice, "test": test}.items() if traits.has_several_voices]
    return [Doubt(f"The {side} seems to hold several voices.", CHOOSE) for side in sides]
