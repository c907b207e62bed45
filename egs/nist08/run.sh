#!/usr/bin/env bash
# Speaker verification from MFCCs and delta-phase, with joint factor analysis:
# Kanagasundaram, Dean and Sridharan (2012). Run with --help for the options.
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "$0")" && pwd -P)
# shellcheck source=egs/nist08/path.sh
. "$here/path.sh"
# shellcheck source=egs/nist08/cmd.sh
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
  split_features_by_gender
fi

if stage 2 "a UBM for each system and gender"; then
  borrow_from_the_ready_model # only with --setup ready
  only=$(path ubm_utterances) # on NIST's data the paper trains the UBM on SRE 2004 alone
  for gender in $genders; do
    for system in $ubm_systems; do
      step steps/train_ubm.py --config "$(path ubm_config "$system")" ${only:+--utterances "$only"} "${jobs[@]}" \
        "$(path features "$system" "$train" "$gender")" "$(path ubm "$system" "$gender")"
    done
  done
fi

if stage 3 "statistics and subspaces"; then
  for gender in $genders; do
    for system in $statistics_systems; do # none in a `compact` setup, whose steps make what they need
      accumulate_statistics "$system" "$gender"
    done
    for system in $subspace_systems; do
      step steps/train_jfa.py --config "$(path model_config "$system")" "${jobs[@]}" "$(path ubm "$system" "$gender")" \
        "$(path inputs "$system" "$train" "$gender")" "$(path trained "$system" "$gender")"
    done
    for system in $encoder_systems; do
      run_encoder "$system" "$gender"
    done
  done
fi

if stage 4 "enrolment and scoring"; then
  for gender in $genders; do
    for condition in $conditions $development; do
      trials=$(path trials "$condition" "$gender")
      [[ -n $trials ]] || continue # a condition may have only one gender
      for system in $vector_systems; do
        jfa=$(path trained "$system" "$gender")
        models=$(path models "$system" "$condition" "$gender")
        [[ -n $models ]] || continue # some development trials need only some systems
        ubm=$(path ubm "$system" "$gender")
        step steps/enroll_jfa.py ${ubm:+--ubm "$ubm"} ${compact:+--compress} "${jobs[@]}" \
          --models "$(path enrolment "$condition" "$gender")" "$jfa" "$(path inputs "$system" "$condition/enroll" "$gender")" "$models"
        step steps/score_jfa.py ${ubm:+--ubm "$ubm"} "${jobs[@]}" "$jfa" "$models" \
          "$(path inputs "$system" "$condition/test" "$gender")" "$trials" "$(path scores "$system" "$condition" "$gender")"
      done
      for system in $frame_systems; do # such as GMM-UBM, which the paper does not have
        [[ -n $(path scores "$system" "$condition" "$gender") ]] || continue
        enrol_on_frames "$system" "$condition" "$gender"
        step steps/score_speakers.py "${jobs[@]}" "$(path models "$system" "$condition" "$gender")" \
          "$(path features "$system" "$condition/test" "$gender")" "$trials" "$(path scores "$system" "$condition" "$gender")"
      done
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
