# shellcheck shell=bash
# Source this to put `phasevox` on PATH. The scripts in steps/, utils/ and local/ work without it.
PHASEVOX_ROOT=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd -P)
PATH=$(dirname "$("$PHASEVOX_ROOT/utils/python.sh" --which)"):$PATH
export PHASEVOX_ROOT PATH
