"""What enrolling, verifying and identifying return."""

from dataclasses import dataclass, field

from phasevox.system.decisions.judge import Verdict


@dataclass(frozen=True)
class Enrolled:
    name: str
    seconds: float  # of speech
    recordings: int
    warnings: list[str] = field(default_factory=list, compare=False)  # about the recordings, as they are enrolled


@dataclass(frozen=True)
class Verification:
    speaker: str
    score: float
    likelihood_ratio: float | None  # e^score; None unless the model is calibrated and has no doubt
    threshold: float | None  # None where no score would do
    accepted: bool
    test_seconds: float  # of speech
    enrolment_seconds: float
    verdict: Verdict
    likelihood_ratio_interval: tuple[float, float] | None  # 95%, from an adapted model
    doubts: list[str] = field(hash=False)  # why it asks for more than usual
    advice: list[str] = field(hash=False)  # what would settle them
    warnings: list[str] = field(hash=False)  # about the model and the test


@dataclass(frozen=True)
class Identification:
    speaker: str | None  # None unless the best candidate is accepted
    candidates: list[Verification]  # everyone, the best first
    verdict: Verdict  # this and the rest are the best candidate's
    doubts: list[str]
    advice: list[str]
    warnings: list[str]
