#!/usr/bin/env bash
# Speaker identification and verification from MFCCs and relative phase, with GMMs and HMMs:
# Wang, Ohtsuka and Nakagawa (2009). Run with --help for the options.
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "$0")" && pwd -P)
# shellcheck source=egs/ntt/path.sh
. "$here/path.sh"
# shellcheck source=egs/ntt/cmd.sh
. "$here/cmd.sh"
# shellcheck source=utils/recipe.sh
. "$PHASEVOX_ROOT/utils/recipe.sh" # `step`, `path`, and the lists that the loops below go through
start_recipe "$here" "$@"

if stage 0 "data and trials"; then
  step "${prepare[@]}"
fi
describe_experiment

if stage 1 "features and voice activity"; then
  make_features
fi

# The paper's systems score frames under GMMs and HMMs. Those of `tuned` make vectors from a UBM's statistics.
if stage 2 "speaker-independent models"; then
  borrow_from_the_ready_model # only with --setup ready
  for system in $ubm_systems; do
    step steps/train_ubm.py --config "$(path ubm_config "$system")" "${jobs[@]}" \
      "$(path features "$system" "$train")" "$(path ubm "$system")"
  done
  lexicon=${lexicon:-$(path lexicon)}
  for system in $hmm_systems; do
    ubm=$(path ubm "$system")
    step steps/train_hmm.py --config "$(path model_config "$system")" ${lexicon:+--lexicon "$lexicon"} \
      ${ubm:+--ubm "$ubm"} "${jobs[@]}" "$(path features "$system" "$train")" "$(path trained "$system")"
  done
fi

if stage 3 "speaker GMMs and HMMs, or statistics and subspaces"; then
  for system in $frame_systems; do
    for condition in $enrolments; do
      enrol_on_frames "$system" "$condition" pooled
    done
  done
  for system in $statistics_systems; do # none in a `compact` setup, whose steps make what they need
    accumulate_statistics "$system" pooled
  done
  for system in $subspace_systems; do
    step steps/train_jfa.py --config "$(path model_config "$system")" "${jobs[@]}" \
      "$(path ubm "$system")" "$(path inputs "$system" "$train")" "$(path trained "$system")"
  done
  for system in $encoder_systems; do
    run_encoder "$system" pooled
  done
fi

if stage 4 "scores of the tests"; then
  for condition in $conditions $development; do
    trials=$(path trials "$condition")
    for system in $frame_systems; do
      [[ -n $(path scores "$system" "$condition") ]] || continue # some development trials need only some systems
      step steps/score_speakers.py "${jobs[@]}" "$(path models "$system" "$condition")" \
        "$(path features "$system" "$condition/test")" "$trials" "$(path scores "$system" "$condition")"
    done
    for system in $vector_systems; do
      trained=$(path trained "$system")
      models=$(path models "$system" "$condition")
      [[ -n $models ]] || continue
      ubm=$(path ubm "$system")
      step steps/enroll_jfa.py ${ubm:+--ubm "$ubm"} ${compact:+--compress} "${jobs[@]}" \
        --models "$(path enrolment "$condition")" "$trained" "$(path inputs "$system" "$condition/enroll")" "$models"
      step steps/score_jfa.py ${ubm:+--ubm "$ubm"} "${jobs[@]}" "$trained" "$models" \
        "$(path inputs "$system" "$condition/test")" "$trials" "$(path scores "$system" "$condition")"
    done
  done
fi

if stage 5 "normalisation, calibration and fusion"; then
  if [[ -n $development ]]; then step steps/train_calibration.py --setup "$setup" "$work"; fi
  for condition in $conditions; do
    step steps/fuse_scores.py --setup "$setup" "$work" "$condition"
  done
fi

if stage 6 "report and model"; then
  step steps/export_model.py --setup "$setup" "${jobs[@]}" "$work"
  if [[ -n $controls ]]; then step steps/run_controls.py --setup "$setup" "${jobs[@]}" ${channel:+--channel "$channel"} "$work"; fi
  step steps/make_report.py --setup "$setup" ${controls:+--controls} "$work"
fi
