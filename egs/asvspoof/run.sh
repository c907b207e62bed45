#!/usr/bin/env bash
# Is this speech genuine? Spoofing detection from magnitude and phase, on ASVspoof's data or your own.
# Run with --help for the options.
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "$0")" && pwd -P)
# shellcheck source=egs/asvspoof/path.sh
. "$here/path.sh"
# shellcheck source=egs/asvspoof/cmd.sh
. "$here/cmd.sh"
# shellcheck source=utils/recipe.sh
. "$PHASEVOX_ROOT/utils/recipe.sh" # `step`, `path`, and the lists that the loops below go through
start_recipe "$here" "$@"

if stage 0 "data and protocols"; then
  step "${prepare[@]}"
fi
describe_experiment

if stage 1 "features and voice activity"; then
  keep_speechless=true # a poor replay may not pass for speech, and still needs its score
  make_features
fi

if stage 2 "UBMs, of both classes together"; then
  for system in $ubm_systems; do
    step steps/train_ubm.py --config "$(path ubm_config "$system")" "${jobs[@]}" \
      "$(path features "$system" "$train")" "$(path ubm "$system")"
  done
fi

if stage 3 "statistics and classifiers"; then
  for system in $statistics_systems; do
    accumulate_statistics "$system" pooled
  done
  for system in $systems; do
    ubm=$(path ubm "$system")
    step steps/train_classifier.py --config "$(path model_config "$system")" ${ubm:+--ubm "$ubm"} --folds "$folds" \
      "${jobs[@]}" "$(path inputs "$system" "$train")" "$(path protocol "$train")" "$(path trained "$system")"
  done
fi

if stage 4 "scores of the tests"; then
  for set in $conditions; do
    for system in $systems; do
      step steps/score_classifier.py "${jobs[@]}" "$(path trained "$system")" \
        "$(path inputs "$system" "$set")" "$(path scores "$system" "$set")"
    done
  done
fi

# Weights and calibration come from training speakers, as they were scored while held out.
if stage 5 "calibration and fusion"; then
  step steps/train_calibration.py --setup "$setup" "$work"
  for set in $conditions; do
    step steps/fuse_scores.py --setup "$setup" "$work" "$set"
  done
fi

if stage 6 "report and model"; then
  step steps/export_model.py --setup "$setup" "${jobs[@]}" "$work"
  step steps/make_report.py --setup "$setup" "$work"
fi
