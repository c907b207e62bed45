"""Train the speech detector. It needs torch, silero-vad and onnxruntime; train.sh gives it our data."""

import argparse
import multiprocessing
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import sources
import torch
from scenes import Scenes
from sources import Sound

from phasevox.io.tree import files_under
from phasevox.speech.network import BANDS, DILATIONS, relative_levels

CHANNELS = 72
FRAMES_PER_BATCH = 6400
SCENE_FRAMES = (64, 200, 400, 400)  # short ones teach it the ends of a recording
SUFFIXES = (".flac", ".ogg", ".opus", ".wav")


def gather(args: argparse.Namespace) -> dict[str, list[Sound]]:
    def audio(paths: Iterable[Path]) -> list[Path]:
        files = (file for path in paths for file in (files_under(path) if path.is_dir() else [path]))
        return [file for file in files if file.suffix in SUFFIXES]

    work: dict[str, tuple[Callable[[Any], list[Sound]], Iterable[Any]]] = {
        "speech": (sources.speech, audio(args.speech)),
        "music": (sources.music, audio(args.music)),
        "noise": (sources.noise, audio(args.noise)),
        "simulated": (sources.simulated_voice, range(600)),
        "tones": (sources.tones, range(600)),
        "hiss": (sources.hiss, range(200)),
    }
    sounds = {}
    with multiprocessing.get_context("fork").Pool() as pool:
        for kind, (make, items) in work.items():
            sounds[kind] = [sound for made in pool.imap(make, items, 8) for sound in made]
            hours = sum(len(sound.powers) for sound in sounds[kind]) / sources.FRAMES_PER_SECOND / 3600
            print(f"{kind}: {hours:.1f} hours", flush=True)
    return sounds


def forward(layers: Any, levels: Any) -> Any:
    """As `network.forward`, on a batch."""
    hidden = layers[0](levels.transpose(1, 2).unsqueeze(2)).relu()
    for layer in layers[1:-1]:
        hidden = hidden + layer(hidden).relu()
    return layers[-1](hidden)[:, 0, 0]


def train(scenes: Scenes, updates: int) -> Any:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    widths = [BANDS, *[CHANNELS] * (len(DILATIONS) - 1), 1]
    layers = torch.nn.ModuleList(
        torch.nn.Conv2d(inputs, outputs, (1, 3), padding=(0, dilation), dilation=dilation)
        for inputs, outputs, dilation in zip(widths, widths[1:], DILATIONS)
    ).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=updates, pct_start=0.05)
    losses = []
    for update in range(updates):
        frames = SCENE_FRAMES[update % len(SCENE_FRAMES)]
        powers, is_speech = scenes.batch(FRAMES_PER_BATCH // frames, frames)
        with torch.autocast("cpu", torch.bfloat16):
            odds = forward(layers, torch.from_numpy(relative_levels(powers)))
        loss = torch.nn.functional.binary_cross_entropy_with_logits(odds.float(), torch.from_numpy(is_speech).float())
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(layers.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if len(losses) % 500 == 0:
            print(f"update {len(losses)}: loss {np.mean(losses[-500:]):.4f}", flush=True)
    return layers


def save(layers: Any, path: Path, trained_on: str) -> None:
    arrays: dict[str, Any] = {"trained_on": np.array(trained_on)}
    for number, layer in enumerate(layers):
        arrays[f"taps{number}"] = layer.weight.detach()[:, :, 0].permute(2, 1, 0).half().contiguous().numpy()
        arrays[f"biases{number}"] = layer.bias.detach().half().numpy()
    np.savez(path, **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for kind in ("speech", "music", "noise"):
        parser.add_argument(f"--{kind}", type=Path, nargs="+", required=True, help="files or folders")
    parser.add_argument("--trained-on", required=True, help="the credits, which are stored with the weights")
    parser.add_argument("--updates", type=int, default=16000)
    parser.add_argument("weights", type=Path, help="the .npz file to write")
    args = parser.parse_args()
    scenes = Scenes(gather(args), np.random.default_rng(0))
    save(train(scenes, args.updates), args.weights, args.trained_on)


if __name__ == "__main__":
    main()
