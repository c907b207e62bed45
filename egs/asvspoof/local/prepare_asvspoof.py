#!/bin/sh
"exec" "${0%/*}/../../../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.corpora.preparation import prepare

prepare("asvspoof", default_recipe="asvspoof")
