#!/usr/bin/env bash
# usage: utils/install.sh [--encoder | --dev]
# Create a checkout's .venv and install the locked dependencies, and those of encoders or of the checks.
# Does nothing if that is done already, if PHASEVOX_PYTHON is set, or outside a checkout.
set -euo pipefail
root=$(CDPATH='' cd "$(dirname "$0")/.." && pwd -P)

case ${1:-} in
  '') extras='' ;;
  --encoder) extras='[encoder]' ;;
  --dev) extras='[dev]' ;;
  *) sed -n '2,4s/^# //p' "$0" && exit ;;
esac
if [[ -n ${PHASEVOX_PYTHON:-} || ! -f $root/pyproject.toml ]]; then exit; fi

cd "$root"
mark=.venv/installed$extras
wanted="$root $(cat pyproject.toml requirements.lock | cksum)"
if [[ -x .venv/bin/python && -f $mark && $(<"$mark") == "$wanted" ]]; then exit; fi

find_python() {
  for python in python3 python3.14 python3.13 python3.12 python3.11 python; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then return; fi
  done
  echo "phasevox: error: Python 3.11 or newer is needed; install it, or set PHASEVOX_PYTHON" >&2
  exit 1
}

echo "Installing phasevox$extras in $root/.venv; this happens once." >&2
if ! .venv/bin/python -m pip --version >/dev/null 2>&1; then
  find_python
  "$python" -m venv .venv
fi
if ! .venv/bin/python -m pip install --constraint requirements.lock --editable ".$extras" >.venv/install.log 2>&1; then
  tail -n 15 .venv/install.log >&2
  echo "phasevox: error: the install failed (see $root/.venv/install.log); run again, or set PHASEVOX_PYTHON" >&2
  exit 1
fi
# pip does not compile an editable install, and where PYTHONDONTWRITEBYTECODE is set, every step would.
.venv/bin/python -m compileall -q src
echo "$wanted" | tee .venv/installed >"$mark"
[[ $extras != '[dev]' ]] || cp "$mark" '.venv/installed[encoder]'
