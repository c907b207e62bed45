#!/usr/bin/env bash
# usage: benchmarks/run.sh [--scale | --waits] [options] [row...]
# Install the peers under work/benchmarks/, then time them beside phasevox. Kaldi comes from PATH or,
# through micromamba, from conda-forge. --scale and --waits time phasevox alone.
set -euo pipefail
root=$(CDPATH='' cd "$(dirname "$0")/.." && pwd)
peers=$root/work/benchmarks/peers
"$root/utils/install.sh" --dev

# Where these are set, they halve the speed of matrix products.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
if [[ ${1:-} == --scale || ${1:-} == --waits ]]; then
  PYTHONPATH=$root exec "$root/utils/python.sh" -m "benchmarks.${1#--}" "${@:2}"
fi

if [[ " $* " != *" --help "* ]]; then
  export PATH=$PATH:$peers/kaldi/bin
  if ! command -v compute-mfcc-feats >/dev/null; then
    micromamba create --quiet --yes --prefix "$peers/kaldi" --channel conda-forge "kaldi=5.5.1172=cpu*"
  fi
  if [[ ! -f $peers/sidekit/installed ]]; then
    "$root/utils/python.sh" -m venv "$peers/sidekit"
    "$peers/sidekit/bin/python" -m pip install --quiet --constraint "$root/requirements.lock" numpy scipy h5py
    "$peers/sidekit/bin/python" -m pip install --quiet --no-deps sidekit==1.4.3.2
    touch "$peers/sidekit/installed"
  fi
fi
PYTHONPATH=$root exec "$root/utils/python.sh" -m benchmarks.compare "$@"
