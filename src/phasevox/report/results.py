"""What a report is made from, and what results.json holds."""

from typing import Any

from msgspec import Struct

from phasevox.scoring.comparison import Comparison, Measure
from phasevox.scoring.llr_metrics import LlrMetrics
from phasevox.scoring.metrics import Cost, Metrics
from phasevox.system.backend import Combination
from phasevox.system.breakdown import SpeakerResults
from phasevox.system.diagnostics import Sweep

SIMULATED = "These are simulated voices: the figures show that the pipeline works, and nothing about real speech."


def failed_calibration(trials: str, how: str) -> str:
    return (
        f"Calibration failed on {trials}: {how}. The development speakers were not recorded like these; "
        "the scores are no likelihood ratios, and the exported model gives none."
    )


class ConditionInfo(Struct, omit_defaults=True):
    subsets: list[str]
    headline: str | None  # the subset that the main tables show, if not all the trials
    crosses_equipment: bool = False  # every target trial is known to change both session and device


class DevelopmentInfo(Struct):
    speakers: int  # who have target trials, and so show how a voice varies
    named: bool  # by the user, who can know that an outside system was not trained on them


class CorpusInfo(Struct, omit_defaults=True):
    title: str
    simulated: bool
    notes: list[str]
    conditions: dict[str, ConditionInfo]
    training_set: str  # train, or enroll where there is no background
    training_speakers: dict[str, int]  # by gender; empty where genders cannot be kept apart
    has_transcripts: bool
    models_are_speakers: bool  # False where a speaker has several models, which then cannot be the cohort
    development: DevelopmentInfo | None = None  # with it, scores are calibrated
    labels: list[str] = []
    speaker_labels: list[str] = []


class Control(Struct):
    """Some of a condition's trials, with their audio changed. Each comparison is from `mfcc`."""

    final: Comparison
    phase_alone: Comparison


class Controls(Struct):
    as_recorded: Control
    all_pass: Control  # a different random filter on each side
    pauses: Control | None  # None if too few recordings have any


class LabelResults(Struct):
    targets: int
    phase: Comparison


class ConditionResults(Struct):
    label: str
    phase: Comparison  # from `mfcc` to `final`
    outside: dict[str, Comparison]  # from each outside system to the same with phase
    systems: dict[str, Metrics]  # on the headline trials
    llrs: dict[str, LlrMetrics]  # empty unless the scores are calibrated
    without_stream: dict[str, Metrics]  # `final` less one of its systems
    by_duration: dict[str, dict[str, Metrics]]  # of the test's speech
    by_speaker: dict[str, SpeakerResults]
    subsets: dict[str, dict[str, Metrics]]
    trials_without_speech: int
    sweep_tuned_on_test: Sweep
    eer_by_cohort: dict[str, dict[str, float]]  # system → reading of the cohort
    calibration_failure: str | None = None  # how the ratios of `final` mislead, if they do
    by_label: dict[str, dict[str, LabelResults]] = {}
    controls: Controls | None = None


class Results(Struct):
    recipe: str
    setup: str
    corpus: CorpusInfo
    cost: Cost
    primary: Measure  # the one that the verdict is on
    notes: list[str]
    systems: dict[str, Combination]
    conditions: dict[str, ConditionResults]
    tables: dict[str, dict[str, str]]  # the setup's own: title → row label → system
    settings: dict[str, Any]  # every config, in full
    opening_tables: list[str] = []

    @property
    def title(self) -> str:
        return f"{self.recipe} on {self.corpus.title}"
