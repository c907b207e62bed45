#!/usr/bin/env bash
# usage: utils/detector/train.sh LIBRISPEECH ESC10 WORK
# Make src/phasevox/speech/network.npz again. It runs on Debian, whose games' sounds it downloads into WORK,
# with the `python` on PATH, which needs phasevox, torch, silero-vad and onnxruntime.
set -euo pipefail
[[ $# -eq 3 ]] || { sed -n '2,4s/^# //p' "$0" && exit 2; }
here=$(CDPATH='' cd "$(dirname "$0")" && pwd -P)
librispeech=$1 esc10=$2 work=$3

packages=(
  colobot-common-sounds drascula-music fillets-ng-data fillets-ng-data-cs fillets-ng-data-nl hyperrogue-music
  singularity-music supertux-data supertuxkart-data ufoai-music warzone2100-music wesnoth-1.16-music
)
if [[ ! -d $work/ufoai ]]; then
  mkdir -p "$work"
  (cd "$work" && apt-get download "${packages[@]}")
  for package in "$work"/*.deb; do dpkg --extract "$package" "$work"; done
  python -m zipfile --extract "$work"/usr/share/games/ufoai/base/*.pk3 "$work/ufoai"
fi
share=$work/usr/share games=$work/usr/share/games

# dev-clean and ESC-10's fifth fold are left for testing.
OPENBLAS_NUM_THREADS=1 python "$here/train.py" \
  --speech "$librispeech"/{train-clean-5,dev-other,test-other} "$games"/fillets-ng/sound/*/{cs,nl} \
  --music "$games"/{colobot,fillets-ng,singularity,supertux2,supertuxkart/data,warzone2100,wesnoth/1.16/data/core}/music \
  "$share"/{hyperrogue/music,scummvm/drascula/audio} "$work/ufoai" \
  --noise "$esc10"/*/[1-4]-*.ogg "$games"/{colobot/sounds,supertux2/sounds,supertuxkart/data/sfx} "$share/hyperrogue/sounds" \
  --trained-on "LibriSpeech train-clean-5, dev-other and test-other (Panayotov, Chen, Povey and Khudanpur; CC BY 4.0). \
ESC-10, folds 1 to 4 (Piczak; CC BY 3.0). Music, effects and dialogue of Debian's ${packages[*]} (by each game's \
authors; GPL, Creative Commons and other free licences). Simulated voices, tones and noise. \
The speech is model-labelled, by Silero VAD (MIT)." \
  "$here/../../src/phasevox/speech/network.npz"
