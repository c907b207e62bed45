#!/usr/bin/env bash
# Run one recipe, or both. The first run creates .venv and installs phasevox in it.
set -euo pipefail
root=$(CDPATH='' cd "$(dirname "$0")" && pwd)

case ${1:-} in
  -h | --help)
    cat <<'USAGE'
usage: ./run.sh [options]              the first two recipes, on simulated voices
       ./run.sh RECIPE [options]       one recipe; add --help for its options

  ntt       relative phase and MFCCs, with speaker GMMs and HMMs (2009)
  nist08    delta-phase and MFCCs, with joint factor analysis (2012)
  asvspoof  is this speech genuine, or synthetic or replayed?

With no recipe named, --work-dir DIR means DIR/ntt and DIR/nist08.
Set PHASEVOX_PYTHON to use an existing environment instead of .venv.
USAGE
    exit
    ;;
  [!-]*)
    [[ ! -f $root/egs/$1/recipe.yaml ]] || exec "$root/egs/$1/run.sh" "${@:2}"
    echo "run.sh: error: there is no recipe '$1'; choose one of: $(cd "$root/egs" && echo *)" >&2
    exit 2
    ;;
esac

for recipe in ntt nist08; do
  command=("$root/egs/$recipe/run.sh")
  previous=
  for argument in "$@"; do
    if [[ $previous == --work-dir || $argument == --work-dir=* ]]; then argument=$argument/$recipe; fi
    command+=("$argument")
    previous=$argument
  done
  "${command[@]}"
  echo
done
