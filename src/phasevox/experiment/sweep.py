"""sweep: build a grid of configs in a recipe's work directory, and compare its points."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from phasevox.engine.command import JobError, Run
from phasevox.engine.provenance import Output, as_json, digest, shown
from phasevox.errors import InputError, some, suggestion
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.fusion import calibrate
from phasevox.experiment.grid import Grid, parse_axis
from phasevox.experiment.launching.launch import last_launch
from phasevox.experiment.layout import FINAL, Layout
from phasevox.experiment.setup import Setup
from phasevox.io.text import write_files
from phasevox.io.trials import write_scores
from phasevox.report.sweep import Point, SweepResults, sweep_table
from phasevox.report.text import markdown_table, text_table
from phasevox.scoring.comparison import compare
from phasevox.scoring.metrics import SRE08
from phasevox.system.backend import Combination

TEXT, MARKDOWN, JSON, PLOT = FILES = "results.txt", "results.md", "results.json", "det.png"


def sweep(work: Path, texts: Sequence[str], run: Run, *, judged: str | None, job_options: Sequence[str]) -> str:
    """Returns the table as text. judged : by default the one system that the keys concern, or else `final`."""
    last_root = Layout(work).last_root
    if last_root.exists() and Path(root := os.fsdecode(last_root.read_bytes())).is_dir():
        os.environ["PHASEVOX_ROOT"] = root  # so that a copied recipe's configs are the ones that are found
    launch = last_launch(work)
    setup = Setup(launch.setup_path)
    choices = [*setup.systems, *setup.file.fusions]
    axes = [parse_axis(text, list(setup.systems)) for text in texts]
    concerned = {axis.system for axis in axes}
    judged = judged or (concerned.pop() if len(concerned) == 1 else None) or FINAL
    if judged not in choices:
        raise InputError(f"--system: there is no system or fusion '{judged}'; {suggestion(judged, choices)}")
    unbuilt = setup.systems.keys() - Experiment(setup.path, work).systems.keys()
    if skipped := [name for name in (judged, *(axis.system for axis in axes)) if name in unbuilt]:
        raise InputError(f"{skipped[0]} cannot be built on this corpus, which has no transcripts")
    directory = launch.layout.sweeps / f"{judged}.{digest([(axis.name, axis.values) for axis in axes])[:6]}"
    grid = Grid(setup, axes, judged, directory / "configs")
    for point, fusion in zip(grid.points, grid.fusions.values()):
        if all(name in unbuilt for name, share in zip(fusion.systems, fusion.shares) if share):
            values = " ".join(f"{axis.name}={value}" for axis, value in zip(axes, point))
            raise InputError(f"{values} leaves only {some(sorted(unbuilt))}, which needs transcripts; drop that value")
    options = ["--work-dir", str(work), "--setup", str(path := grid.write()), "--stop-stage", "4", "--no-remember"]
    options += ["--forget", "encoder"]  # which is in the grid's setup already
    script = [shutil.which("bash") or "bash", str(launch.directory / "run.sh")]
    if subprocess.run([*script, *options, *job_options], stdout=sys.stderr).returncode:
        raise JobError("the recipe could not build the grid's systems; what it finished is kept")

    experiment = Experiment(path, work)
    points = {
        name: experiment.possible(experiment.setup.combination(fusion, experiment.systems))
        for name, fusion in grid.fusions.items()
    }
    inputs = {name: stamp for condition in experiment.scored for name, stamp in experiment.stamps(condition).items()}
    settings = {"points": points, "primary": setup.file.primary}
    with Output(directory, "sweep", run, settings, inputs, FILES) as out:
        if not out.is_current:
            _compare(experiment, grid, judged, calibrate(experiment, points), out)
    return f"{(directory / TEXT).read_text(encoding='utf-8')}\nThe DET plot and the scores are in {shown(directory)}"


def _compare(
    experiment: Experiment, grid: Grid, judged: str, combinations: Mapping[str, Combination], out: Output
) -> None:
    from phasevox.report.plots import det_plot

    labels = [[json.dumps(value, default=str).strip('"') for value in values] for values in grid.points]
    corpus, conditions, panels = experiment.corpus, dict[str, list[Point]](), {}
    for condition, info in corpus.conditions.items():
        trials, backend = experiment.backend(condition)
        mask = experiment.subset(condition, info.headline or "all", trials)
        main, heard, curves = trials.where(mask), backend.has_speech[mask], {}
        conditions[condition], names = [], experiment.speakers(condition, main)
        for (name, combination), values in zip(combinations.items(), labels):
            write_scores(out.staging / "scores" / condition / name, trials, scores := backend.scores(combination))
            curve = curves[f"{name}: {', '.join(values)}"] = scores[mask].astype(np.float32)
            comparison = compare(main, next(iter(curves.values())), curve, SRE08, heard, names)
            conditions[condition].append(Point(name, values, comparison))
        panels[f"{condition} (simulated voices)" if corpus.simulated else condition] = curves, main.is_target
    keys = [axis.name for axis in grid.axes]
    results = SweepResults(judged, corpus.title, corpus.simulated, experiment.setup.file.primary, keys, conditions)
    table = sweep_table(results)
    write_files(
        out.staging, {TEXT: f"{text_table(table)}\n", MARKDOWN: f"{markdown_table(table)}\n", JSON: as_json(results)}
    )
    det_plot(panels, legend="\n".join(keys)).savefig(out.staging / PLOT, dpi=120)
    out.summary = f"{len(labels)} points"
