#!/bin/sh
# Run phasevox's Python, whichever environment is active. Every script's second line calls this.
PHASEVOX_ROOT=$(CDPATH='' cd -P "${0%/*}/.." && pwd)
export PHASEVOX_ROOT

if [ -n "${PHASEVOX_PYTHON:-}" ]; then
  python=$PHASEVOX_PYTHON
elif [ -f "$PHASEVOX_ROOT/.python" ]; then # a copied recipe
  read -r python <"$PHASEVOX_ROOT/.python"
elif [ -f "$PHASEVOX_ROOT/pyproject.toml" ]; then # a checkout
  python=$PHASEVOX_ROOT/.venv/bin/python
else # an installed wheel, in <prefix>/lib/<python3.X>/site-packages/phasevox/recipes
  library=${PHASEVOX_ROOT%/*/phasevox/recipes}
  python=${library%/*/*}/bin/${library##*/}
  [ -x "$python" ] || python=${library##*/}
fi

if [ "${1:-}" = --which ]; then
  command -v "$python" || echo "$python"
elif command -v "$python" >/dev/null; then
  # The checkout's own library wins over an installed one.
  [ ! -d "$PHASEVOX_ROOT/src/phasevox" ] || export PYTHONPATH="$PHASEVOX_ROOT/src${PYTHONPATH:+:$PYTHONPATH}"
  # Steps spread their own work over the cores; a matrix library that did so too would only compete.
  export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1 PYTHONUTF8=1
  # Let glibc keep freed blocks: asking the kernel for each array again costs a fifth of the time.
  export MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=134217728
  exec "$python" -P "$@"
else
  echo "phasevox: error: there is no Python at $python; run ./run.sh once, or set PHASEVOX_PYTHON" >&2
  exit 1
fi
