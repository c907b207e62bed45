"""phasevox beside its peers: the same work, one core each, in CPU seconds."""

import json
import os
import shutil
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import scipy.fft
import scipy.linalg
import soundfile

import phasevox as pv
from benchmarks.harness import (
    ROOT,
    WORK,
    Row,
    agree,
    as_wav,
    cpu_seconds,
    race,
    read_all,
    script,
    shell,
    wav_data,
    write_trials,
)
from phasevox.compute import Array, blocks
from phasevox.engine.command import Command, positive
from phasevox.engine.config import load_config
from phasevox.features import AnyFeature, DeltaPhase, RelativePhase
from phasevox.io.archive import read_archive, write_archive
from phasevox.io.datadir import DataDir
from phasevox.io.dubm import read_dubm
from phasevox.io.protocols import read_protocol
from phasevox.io.trials import read_trials, scores_of
from phasevox.models.gmm_training import Training, reestimate
from phasevox.models.jfa import Jfa
from phasevox.models.jfa_training import batches, speaker_statistics
from phasevox.models.statistics import accumulate
from phasevox.models.subspace import Subspace
from phasevox.scoring.metrics import evaluate
from phasevox.stages.feature_data import FeatureData
from phasevox.stages.ubm import ubm_transform
from phasevox.system.frontend import extract
from phasevox.system.model_types.gmm import GmmConfig, GmmRecogniser
from phasevox.system.model_types.jfa import JfaRecogniser
from phasevox.system.model_types.two_gmms import TwoGmmsConfig


def step(name: str, *arguments: object) -> str:
    return script(f"steps/{name}.py", "--force", "--nj", 1, *arguments)


def mfcc(args: Namespace) -> Iterator[Row]:
    for rate in (16000, 8000):
        data = wav_data(args.librispeech, 10, rate)
        (WORK / "mfcc.conf").write_text(f"--dither=0\n--sample-frequency={rate}\n")
        theirs = f"compute-mfcc-feats --config=mfcc.conf scp:{data.name}/wav.scp ark:mfcc.ark"
        times = race(step("make_feats", "--config", "mfcc.conf", data, "mfcc"), theirs, args.repeats, "mfcc mfcc.ark")
        kaldi = read_archive(WORK / "mfcc.ark")
        gaps = np.concatenate(
            [np.abs(ours - kaldi[key]).max(axis=1) for key, ours in read_all(WORK / "mfcc/feats.scp").items()]
        )
        yield Row(
            f"MFCC, 10 h at {rate // 1000} kHz, whole process",
            "Kaldi",
            *times,
            agree("99.99% of frames", np.quantile(gaps, 0.9999), 0.02) + f", all within {gaps.max():.2f}",
        )


def phase(args: Namespace) -> Iterator[Row]:
    yield _against_ffts(DeltaPhase(sample_rate=8000, window_samples=1024), 1024, args)
    yield _against_ffts(RelativePhase(), 256, args)


def _against_ffts(feature: AnyFeature, size: int, args: Namespace) -> Row:
    rate, block = feature.sample_rate, np.ones((256, size), np.float32)
    paths = DataDir(wav_data(args.librispeech, 1, rate)).lists["wav.scp"].values()
    signals = [soundfile.read(WORK / path, dtype="int16")[0].astype(np.float32) for path in paths]

    def bare() -> None:
        for rows in blocks(sum(feature.grid.count(len(signal), rate) for signal in signals), len(block)):
            scipy.fft.rfft(block[: rows.stop - rows.start])

    times = race(lambda: [extract(feature, signal, rate) for signal in signals], bare, args.repeats)
    return Row(f"`{feature.__struct_config__.tag}` with its VAD, 1 h", f"bare {size}-point FFTs", *times, "")


def statistics(args: Namespace) -> Iterator[Row]:
    shell(
        script(
            "steps/make_feats.py",
            "--config",
            ROOT / "conf/mfcc_8k.yaml",
            wav_data(args.librispeech, 10, 8000),
            "feats",
        )
    )
    shell(script("steps/train_ubm.py", "--config", ROOT / "conf/ubm_warped.yaml", "feats", "ubm"))
    gmm, transform = read_dubm(WORK / "ubm/final.dubm"), ubm_transform(WORK / "ubm")
    ready = {
        utterance.feats.key: utterance.read().frames(transform)
        for utterance in FeatureData(WORK / "feats").utterances()
    }
    write_archive(WORK / "ready.ark", ready)
    frames, kaldi = np.vstack(list(ready.values())), "gmm-global-acc-stats ubm/final.dubm ark:ready.ark acc"

    def em_pass() -> Array:
        return reestimate(gmm, accumulate(gmm, frames), np.zeros(1), Training()).means

    times = race(em_pass, kaldi, args.repeats)
    shell("gmm-global-est --min-gaussian-occupancy=0 --remove-low-count-gaussians=false ubm/final.dubm acc next.dubm")
    theirs = read_dubm(WORK / "next.dubm")
    same = agree("new means", np.abs(em_pass() - theirs.means).max(), 1e-3)
    yield Row(f"An EM pass, 512 Gaussians, {len(frames):,} frames", "Kaldi", *times, same)

    times = race(step("acc_stats", "ubm", "feats", "stats"), kaldi, args.repeats, "stats acc")
    counts = np.sum([matrix[:, 0] for matrix in read_all(WORK / "stats/stats.scp").values()], axis=0, dtype=np.float64)
    same = agree("counts", np.abs(counts / len(frames) / theirs.weights - 1).max(), 1e-3)
    yield Row("acc_stats, 10 h, whole process with deltas and warping", "Kaldi, on ready features", *times, same)


def jfa(args: Namespace) -> Iterator[Row]:
    rng, (gaussians, dimension) = np.random.default_rng(0), (512, 26)
    v, u = (rng.standard_normal((rank, gaussians * dimension), np.float32) / 60 for rank in (400, 100))
    d, deviations = np.full(gaussians * dimension, 0.05, np.float32), np.ones((gaussians, dimension))

    def speakers(count: int, recordings: int) -> Array:
        offsets = rng.standard_normal((count, 1, 400)) @ v + rng.standard_normal((count, recordings, 100)) @ u
        counts = rng.gamma(2, 10, (count, recordings, gaussians, 1))
        noise = np.sqrt(counts) * rng.standard_normal((*counts.shape[:3], dimension))
        return np.concatenate([counts, counts * offsets.reshape(noise.shape) + noise], axis=3, dtype=np.float32)

    train, enroll, test = speakers(300, 4), speakers(100, 1), speakers(200, 1)
    np.savez(WORK / "jfa.npz", train=train, enroll=enroll, test=test, V=v, U=u, D=d)

    def scores() -> Array:
        recogniser = JfaRecogniser(Jfa(Subspace(v, gaussians), Subspace(u, gaussians), d), deviations)
        return recogniser.enroll(enroll) @ recogniser.embed_tests(test[:, 0]).T

    work: dict[str, Callable[[], Array]] = {
        "V": lambda: Subspace(v, gaussians).improved(speaker_statistics(list(train), deviations))[0].basis,
        "U": lambda: Subspace(u, gaussians).improved((b.counts, b.first) for b in batches(train, deviations))[0].basis,
        "scores": scores,
    }
    ours, times = (
        {name: compute() for name, compute in work.items()},
        {name: (list[float](), list[float]()) for name in work},
    )
    for _ in range(args.repeats):
        shell(f"peers/sidekit/bin/python {script('benchmarks/sidekit_peer.py', 'jfa.npz', 'sidekit.npz')}")
        theirs = dict(np.load(WORK / "sidekit.npz"))
        for name, compute in work.items():
            times[name][0].append(cpu_seconds(compute))
            times[name][1].append(float(theirs[f"{name} seconds"]))
    for name, title in (("V", "rank 400, 300 speakers"), ("U", "rank 100, 1,200 recordings")):
        # Minimum divergence leaves the factors' rotation free, so compare the subspaces that the data spans.
        angle = scipy.linalg.subspace_angles(ours[name].T.astype(float), theirs[name].T)[-len(train) :].max()
        yield Row(
            f"An iteration of {name}, {title}", "SIDEKIT", *times[name], agree("subspaces (radians)", angle, 0.001)
        )
    # SIDEKIT estimates z after y and x, where we estimate them jointly.
    same = agree(
        "scores (1 − correlation)", 1 - np.corrcoef(ours["scores"].ravel(), theirs["scores"].ravel())[0, 1], 0.01
    )
    yield Row("Enrol 100 speakers, score 20,000 trials", "SIDEKIT", *times["scores"], same)


def gmms(args: Namespace) -> Iterator[Row]:
    from sklearn.mixture import GaussianMixture

    name = "AN4" if args.an4 else "simulated voices"
    shell(
        script("local/prepare_an4.py", "--corpus-dir", args.an4, name)
        if args.an4
        else script("local/prepare_simulated.py", name)
    )
    for side in ("enroll", "test"):
        shell(script("steps/make_feats.py", "--config", ROOT / "conf/mfcc12.yaml", f"{name}/{side}", f"gmm_{side}"))
    enroll, test = FeatureData(WORK / "gmm_enroll"), FeatureData(WORK / "gmm_test")
    speakers = [[enroll.utterance(key).read() for key in keys] for keys in enroll.spk2utt.values()]
    tests, config = (
        [utterance.read() for utterance in test.utterances()],
        load_config(ROOT / "conf/gmm.yaml", GmmConfig),
    )
    truth, errors = [list(enroll.spk2utt).index(speaker) for speaker in test.utt2spk.values()], {}

    def ours() -> None:
        recogniser = GmmRecogniser(config)
        scores = recogniser.score([recogniser.model_of(speaker, Training()) for speaker in speakers], tests)
        errors["ours"] = np.mean(scores.argmax(axis=1) != truth)

    def theirs() -> None:
        # The nearest that it has to our variance floor is a constant added to standardised features.
        scale = np.vstack([u.static[u.is_speech] for u in speakers[0]]).std(axis=0)
        frames = [u.static[u.is_speech] / scale for u in tests]
        every, starts, scores = np.vstack(frames), np.cumsum([0, *map(len, frames[:-1])]), []
        for speaker in speakers:
            model = GaussianMixture(
                config.components,
                covariance_type="diag",
                tol=0,
                max_iter=config.iterations,
                reg_covar=config.variance_floor,
                random_state=0,
            )
            scores.append(
                np.add.reduceat(
                    model.fit(np.vstack([u.static[u.is_speech] for u in speaker]) / scale).score_samples(every), starts
                )
            )
        errors["theirs"] = np.mean(np.argmax(scores, axis=0) != truth)

    with warnings.catch_warnings(action="ignore"):
        times = race(ours, theirs, args.repeats)
    agree("error rates", abs(errors["ours"] - errors["theirs"]), 0.1)
    yield Row(
        f"Speaker GMMs for {name}, training and scoring",
        "scikit-learn",
        *times,
        "errors {ours:.1%} and {theirs:.1%}".format(**errors),
    )


def spoofing(args: Namespace) -> Iterator[Row]:
    """Ours is the steps' whole processes, which also train in folds; theirs has its frames ready in memory."""
    from sklearn.mixture import GaussianMixture

    corpus = ("--corpus", "asvspoof", "--corpus-dir", args.asvspoof, "--partial") if args.asvspoof else ()
    shell(script("run.sh", "asvspoof", *corpus, "--setup", "baseline", "--work-dir", "spoof", "--stop-stage", 1))
    sets = "train", "dev" if args.asvspoof else "test"
    train, test = (f"spoof/data/lfcc20/{name}" for name in sets)
    config, frames = load_config(ROOT / "conf/spoofing/baseline_gmms.yaml", TwoGmmsConfig), []
    for name, directory in zip(sets, (train, test)):
        keys, data = read_protocol(WORK / "spoof/data" / name / "protocol"), FeatureData(WORK / directory)
        read = ((keys[key].is_genuine, data.utterance(key).read().frames(config.transform)) for key in data.utt2spk)
        frames.append([(kind, x.astype(float)) for kind, x in read])  # in single precision its variances fail
    scores: list[float] = []

    def theirs() -> None:
        options = {"covariance_type": "diag", "tol": 0, "max_iter": config.iterations, "random_state": 0}
        genuine, spoofed = (
            GaussianMixture(config.components, **options).fit(np.vstack([x for kind, x in frames[0] if kind == wanted]))
            for wanted in (True, False)
        )
        scores[:] = [genuine.score(x) - spoofed.score(x) for _, x in frames[1]]

    ours = script(
        "steps/train_classifier.py", "--force", "--folds", 2, train, "spoof/data/train/protocol", "spoof/gmms"
    )
    ours += "; " + script("steps/score_classifier.py", "--force", "spoof/gmms", test, "spoof/scores")
    with warnings.catch_warnings(action="ignore"):
        times = race(ours, theirs, args.repeats)
    our_scores = np.loadtxt(WORK / "spoof/scores/scores", usecols=1)
    eers = [pv.evaluate(values, [kind for kind, _ in frames[1]]).eer for values in (our_scores, scores)]
    agree("EERs", abs(eers[0] - eers[1]), 0.05)
    yield Row(
        "asvspoof `baseline`, training and scoring", "scikit-learn", *times, "EERs {:.1%} and {:.1%}".format(*eers)
    )


def metrics(args: Namespace) -> Iterator[Row]:
    write_trials("big", 1000, 4000)
    keyed = "sed 's/ /_/' big.{} | sort -k 1b,1".format
    theirs = (
        f"export LC_ALL=C; {keyed('trials')} >keyed; {keyed('scores')} | join -o 1.2,2.2 - keyed | compute-eer - >eer"
    )
    times = race(
        script("steps/compute_metrics.py", "--json", "big.trials", "big.scores") + " >metrics.json",
        theirs,
        args.repeats,
    )
    difference = abs(json.loads((WORK / "metrics.json").read_text())["eer"] - float((WORK / "eer").read_text()) / 100)
    yield Row(
        "Metrics on 4 million trials, from the files", "sort, join and Kaldi", *times, agree("EERs", difference, 1e-3)
    )


def recipe(args: Namespace) -> Iterator[Row]:
    """Both read 8 kHz WAV, on all the cores. The peer's script runs once, and prints its own CPU seconds."""
    if not (args.librispeech and args.ivector_command):
        print("The recipe rows are left out: they need --librispeech and --ivector-command.", file=sys.stderr)
        return
    os.sched_setaffinity(0, args.cores)
    for source in args.librispeech.glob("*/*/*/*.flac"):
        as_wav(source, WORK / "LibriSpeech" / source.relative_to(args.librispeech).with_suffix(".wav"), 8000)
    shutil.copyfile(args.librispeech / "SPEAKERS.TXT", WORK / "LibriSpeech/SPEAKERS.TXT")
    shutil.rmtree(WORK / "nist08", ignore_errors=True)
    shell(f"{args.ivector_command} >ivectors.out")
    said = (WORK / "ivectors.out").read_text().splitlines()
    theirs = [sum(float(line.split()[-3]) for line in said if line.endswith("CPU s"))]
    corpus = "--corpus", "librispeech", "--corpus-dir", "LibriSpeech"
    for setup, repeats in (("paper", args.repeats), ("tuned", 1)):
        run = script("run.sh", "nist08", *corpus, "--setup", setup, "--work-dir", f"nist08/{setup}")
        times = []
        for _ in range(repeats):
            shutil.rmtree(WORK / "nist08" / setup, ignore_errors=True)
            times.append(cpu_seconds(run))
        yield Row(f"nist08 `{setup}` on LibriSpeech, all stages", "Kaldi's i-vectors", times, theirs * repeats, "")

    ours = cpu_seconds(script("benchmarks/ivectors.sh", "nist08/paper/data", "nist08/ivectors"))
    eers = []
    for name in ("long", "10sec"):
        path = WORK / "nist08/paper/data/conditions" / name / "trials"
        trials = read_trials(path)
        eers.append(f"{evaluate(trials, scores_of(trials, path, WORK / 'nist08/ivectors' / name / 'scores')).eer:.2%}")
    yield Row("Our i-vectors with Kaldi's features and sizes", "The same", [ours], theirs, f"EERs {' and '.join(eers)}")


ROWS = {row.__name__: row for row in (mfcc, phase, statistics, jfa, gmms, spoofing, metrics, recipe)}

with Command(
    "Time phasevox beside its peers, and check that their outputs agree.", prog="benchmarks/run.sh"
) as command:
    command.add_argument("rows", nargs="*", metavar="row", help=f"any of {', '.join(ROWS)} (default: all)")
    command.add_argument("--repeats", type=positive, default=3)
    for corpus in ("librispeech", "an4", "asvspoof"):
        command.add_argument(
            f"--{corpus}", type=lambda text: Path(text).absolute(), metavar="DIR", help="(default: simulated voices)"
        )
    command.add_argument(
        "--ivector-command", help="runs a Kaldi i-vector recipe, printing lines that end `<seconds> CPU s`"
    )
    arguments = command.parse_args()
    if unknown := set(arguments.rows) - ROWS.keys():
        command.error(f"there is no row {unknown.pop()}")
    WORK.mkdir(parents=True, exist_ok=True)
    arguments.cores = os.sched_getaffinity(0)
    print("| Work | Peer | Ours (s) | Theirs (s) | Speed-up (range) | Agreement |\n|---|---|--:|--:|--:|---|")
    for chosen in arguments.rows or ROWS:
        os.sched_setaffinity(0, [max(arguments.cores)])
        for row in ROWS[chosen](arguments):
            print(row, flush=True)
