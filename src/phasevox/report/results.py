"""What a report is made from, and what results.json holds."""

from typing import Any

from msgspec import Struct

from phasevox.scoring.comparison import Comparison, Measure
from phasevox.scoring.metrics import Cost, Metrics
from phasevox.system.backend import Combination
from phasevox.system.diagnostics import Sweep

SIMULATED = "These are simulated voices: the figures show that the pipeline works, and nothing about real speech."


class ConditionInfo(Struct):
    subsets: list[str]
    headline: str | None  # the subset that the main tables show, if not all the trials


class CorpusInfo(Struct):
    title: str
    simulated: bool
    notes: list[str]
    conditions: dict[str, ConditionInfo]
    training_set: str  # train, or enroll where there is no background
    training_speakers: dict[str, int]  # by gender; empty where genders cannot be kept apart
    has_transcripts: bool
    models_are_speakers: bool  # False where a speaker has several models, which then cannot be the cohort


class ConditionResults(Struct):
    label: str
    phase: Comparison  # from `mfcc` to `final`
    systems: dict[str, Metrics]  # on the headline trials
    subsets: dict[str, dict[str, Metrics]]
    trials_without_speech: int
    sweep_tuned_on_test: Sweep
    eer_by_cohort: dict[str, dict[str, float]]  # system → reading of the cohort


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

    @property
    def title(self) -> str:
        return f"{self.recipe} on {self.corpus.title}"
