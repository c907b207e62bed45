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
. "$PHASEVOX_ROOT/utils/recipe.sh"

start_recipe nist08 "$here" "$@"
data=$work/data exp=$work/exp jobs=(--nj "$nj" --cmd "$cmd")

if stage 0 "data and trials"; then
  step "${prepare[@]}" "$data"
fi

systems=$(describe systems)
conditions=$(describe conditions)
development=$(describe development)
scored=$(describe scored)      # the conditions, and then the development trials if there are any
genders=$(describe genders)    # f and m, or "pooled" where the data cannot support a model for each
train=$(describe training-set) # background speech, or else the enrolment speech; never the tests

# One gender's directories end in _f or _m.
suffix_of() { [[ $1 == pooled ]] || echo "_$1"; }

if stage 1 "features and voice activity"; then
  make_features
  features=$(describe features)
  while IFS=$'\t' read -r -u 3 feature _ set _; do
    for gender in ${genders#pooled}; do
      step utils/subset_data.py --gender "$gender" "$data/$feature/$set" "$data/$feature/${set}_$gender"
    done
  done 3<<<"$features"
fi

if stage 2 "a UBM for each system and gender"; then
  only= # on NIST's data the paper trains the UBM on SRE 2004 alone
  if [[ -f $data/ubm_utterances ]]; then only=$data/ubm_utterances; fi
  while IFS=$'\t' read -r -u 3 system feature _ _ ubm_config ubm; do
    [[ $ubm == "$system" ]] || continue # it shares an earlier system's
    for gender in $genders; do
      g=$(suffix_of "$gender")
      step steps/train_ubm.py --config "$ubm_config" ${only:+--utterances "$only"} "${jobs[@]}" \
        "$data/$feature/$train$g" "$exp/$system/ubm$g"
    done
  done 3<<<"$systems"
fi

if stage 3 "statistics and subspaces"; then
  statistics=$(describe statistics)
  for gender in $genders; do
    g=$(suffix_of "$gender")
    while IFS=$'\t' read -r -u 3 ubm feature set && [[ -n $ubm ]]; do
      step steps/acc_stats.py "${jobs[@]}" "$exp/$ubm/ubm$g" "$data/$feature/$set$g" "$exp/$ubm/stats_$set$g"
    done 3<<<"$statistics"
    while IFS=$'\t' read -r -u 3 system _ type config _ ubm; do
      [[ $type != map ]] || continue # GMM-UBM has nothing more to train
      step steps/train_jfa.py --config "$config" "${jobs[@]}" \
        "$exp/$ubm/ubm$g" "$exp/$ubm/stats_$train$g" "$exp/$system/jfa$g"
    done 3<<<"$systems"
  done
fi

if stage 4 "enrolment and scoring"; then
  while IFS=$'\t' read -r -u 3 system feature type config _ ubm; do
    while IFS=$'\t' read -r -u 4 name all_lists enroll test; do
      for gender in $genders; do
        g=$(suffix_of "$gender") dir=$exp/$system lists=$data/$all_lists${g:+/$gender}
        [[ -f $lists/trials ]] || continue # a condition may have only one gender
        if [[ $type == map ]]; then
          step steps/train_speakers.py --config "$config" --adapt "$exp/$ubm/ubm$g" --models "$lists/enroll" \
            --cohort-data "$data/$feature/$train$g" "${jobs[@]}" "$data/$feature/$enroll$g" "$dir/models_$name$g"
          step steps/score_speakers.py "${jobs[@]}" "$dir/models_$name$g" \
            "$data/$feature/$test$g" "$lists/trials" "$dir/scores_$name$g"
        else
          step steps/enroll_jfa.py --models "$lists/enroll" "${jobs[@]}" \
            "$dir/jfa$g" "$exp/$ubm/stats_$enroll$g" "$dir/models_$name$g"
          step steps/score_jfa.py "${jobs[@]}" "$dir/jfa$g" "$dir/models_$name$g" \
            "$exp/$ubm/stats_$test$g" "$lists/trials" "$dir/scores_$name$g"
        fi
      done
    done 4<<<"$scored"
  done 3<<<"$systems"
fi

if stage 5 "normalisation, calibration and fusion"; then
  if [[ -n $development ]]; then step steps/train_calibration.py --setup "$setup" "$work"; fi
  for condition in $conditions; do
    step steps/fuse_scores.py --setup "$setup" "$work" "$condition"
  done
fi

if stage 6 "report and model"; then
  step steps/export_model.py --setup "$setup" "${jobs[@]}" "$work"
  step steps/make_report.py --setup "$setup" "$work"
fi
