"""Other programs' systems, brought in as score files or as embeddings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from phasevox.compute import Array
from phasevox.engine.provenance import digest, stamp
from phasevox.errors import InputError
from phasevox.io.datadir import DataDir
from phasevox.io.text import Table
from phasevox.io.trials import scores_of
from phasevox.scoring.trials import Trials
from phasevox.settings import Settings
from phasevox.stages.feature_data import scp_stamp
from phasevox.stages.vectors import read_vectors, train_plda, vector_scores


class Outside(Settings, frozen=True):
    scores: str | None = None  # one file for all the trials, or a directory with a file for each condition and dev
    embeddings: str | None = None  # an scp file, by utterance
    scoring: Literal["cosine", "plda"] = "cosine"

    def __post_init__(self) -> None:
        if (self.scores is None) == (self.embeddings is None) or (self.scores and self.scoring == "plda"):
            raise InputError("give either `scores`, or `embeddings` and their `scoring`")


class OutsideSystem:
    def __init__(self, config: Outside, setup: Path) -> None:
        self.config, self.path = config, setup.parent / Path(str(config.scores or config.embeddings)).expanduser()

    @property
    def portable(self) -> Outside:
        key = "scores" if self.config.scores else "embeddings"
        return msgspec.structs.replace(self.config, **{key: str(self.path.absolute())})

    def stamp(self, condition: str) -> str:
        return digest(self.config, stamp(self._file(condition)) if self.config.scores else scp_stamp(self._scp()))

    def scores(
        self,
        condition: str,
        trials: Trials,
        trials_path: Path,
        enrolment: Mapping[str, Sequence[str]],
        background: Path,
    ) -> Array:
        """background : the data directory that trains a PLDA."""
        if self.config.scores:
            return scores_of(trials, trials_path, self._file(condition))
        scp = self._scp()
        tests = read_vectors(scp, trials.tests)
        models = [read_vectors(scp, enrolment[model], tests.shape[1]) for model in trials.models]
        plda = train_plda(scp, DataDir(background).utt2spk, tests.shape[1]) if self.config.scoring == "plda" else None
        return vector_scores(trials, models, tests, plda)

    def _file(self, condition: str) -> Path:
        return self.path / condition if self.path.is_dir() else self.path

    def _scp(self) -> Table:
        return Table(self.path, "utterance location...")
