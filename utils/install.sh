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

is_usable() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null; }

# .python-version comes first: it is the newest for which onnxruntime and atheris, of the extras, have builds.
find_python() {
  for python in "python$(<.python-version)" python3 python3.15 python; do
    if is_usable "$python"; then return; fi
  done
  echo "phasevox: error: Python 3.14 or newer is needed; install it, or set PHASEVOX_PYTHON" >&2
  exit 1
}

echo "Installing phasevox$extras in $root/.venv; this happens once." >&2
if ! is_usable .venv/bin/python || ! .venv/bin/python -m pip --version >/dev/null 2>&1; then
  find_python
  "$python" -m venv --clear .venv
fi
if ! .venv/bin/python -m pip install --constraint requirements.lock --editable ".$extras" >.venv/install.log 2>&1; then
  tail -n 15 .venv/install.log >&2
  echo "phasevox: error: the install failed (see $root/.venv/install.log); run again, or set PHASEVOX_PYTHON" >&2
  [[ -z $extras ]] || echo "phasevox: $extras needs a .venv of Python $(<.python-version)" >&2
  exit 1
fi
# pip does not compile an editable install, and where PYTHONDONTWRITEBYTECODE is set, every step would.
.venv/bin/python -m compileall -q src
echo "$wanted" | tee .venv/installed >"$mark"
[[ $extras != '[dev]' ]] || cp "$mark" '.venv/installed[encoder]'
