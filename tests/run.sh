#!/usr/bin/env bash
# usage: tests/run.sh [--slow] [pytest options]
# Run every check: ruff, mypy, shellcheck and pytest. --slow adds the long fault, fuzz and whole-corpus tests.
set -euo pipefail
CDPATH='' cd "$(dirname "$0")/.."
if [[ ${1:-} == -h || ${1:-} == --help ]]; then sed -n '2,3s/^# //p' tests/run.sh && exit; fi

utils/install.sh --dev
# shellcheck source=path.sh
. ./path.sh

utils/python.sh -m ruff check .
utils/python.sh -m ruff format --check .
utils/python.sh -m mypy
shellcheck --external-sources ./*.sh .ci/* benchmarks/*.sh egs/*/*.sh tests/*.sh utils/*.sh utils/*/*.sh
utils/python.sh -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal "$@"
