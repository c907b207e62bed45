#!/usr/bin/env bash
# usage: utils/ready/train.sh CORPORA WORK [a corpus to leave out]...
# Train the ready model into WORK/ready.phasevox. docs/ready.md says what CORPORA must hold.
set -euo pipefail
root=$(CDPATH='' cd "$(dirname "$0")/../.." && pwd -P)
if (($# < 2)); then sed -n '2,3s/^# //p' "$0" && exit 2; fi
corpora=$1 work=$2
shift 2

"$root/utils/install.sh"
"$root/utils/python.sh" "$root/utils/ready/lists.py" "$corpora" "$work/lists"
more=() names=LibriSpeech
for corpus in readers speechocean762 CREMA-D PA; do
  [[ " $* " != *" $corpus "* ]] || continue
  more+=(--more-background "$work/lists/$corpus")
  names+=", $corpus"
done

# Only LibriSpeech has several sessions of a speaker, so its readers calibrate the scores.
"$root/run.sh" nist08 --corpus librispeech --corpus-dir "$corpora/LibriSpeech" "${more[@]}" --max-per-speaker 50 \
  --dev-speakers "$root/conf/ready/dev_speakers" --setup "$root/conf/ready/setup.yaml" --work-dir "$work"
names=${names/, readers/}
"$root/utils/python.sh" "$root/utils/ready/finish.py" "${names/PA/ASVspoof 2019 PA}" \
  "$work/exp/model/final.phasevox" "$work/ready.phasevox"
