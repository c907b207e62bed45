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
genders=$(describe genders)    # f and m, or "pooled" where the data cannot support a model for each
train=$(describe training-set) # background speech, or else the enrolment speech; never the tests
sets=$(describe sets)

# One gender's directories end in _f or _m.
suffix_of() { [[ $1 == pooled ]] || echo "_$1"; }

if stage 1 "features and voice activity"; then
  make_features
  features=$(describe features)
  while IFS=$'\t' read -r -u 3 feature _ set; do
    for gender in ${genders#pooled}; do
      step utils/subset_data.py --gender "$gender" "$data/$feature/$set" "$data/$feature/${set}_$gender"
    done
  done 3<<<"$features"
fi

if stage 2 "a UBM for each system and gender"; then
  only= # on NIST's data the paper trains the UBM on SRE 2004 alone
  if [[ -f $data/ubm_utterances ]]; then only=$data/ubm_utterances; fi
  while IFS=$'\t' read -r -u 3 system feature _ _ ubm_config; do
    for gender in $genders; do
      g=$(suffix_of "$gender")
      step steps/train_ubm.py --config "$ubm_config" ${only:+--utterances "$only"} "${jobs[@]}" \
        "$data/$feature/$train$g" "$exp/$system/ubm$g"
    done
  done 3<<<"$systems"
fi

if stage 3 "statistics and JFA"; then
  while IFS=$'\t' read -r -u 3 system feature _ config _; do
    for gender in $genders; do
      g=$(suffix_of "$gender") dir=$exp/$system
      for set in $sets; do
        step steps/acc_stats.py "${jobs[@]}" "$dir/ubm$g" "$data/$feature/$set$g" "$dir/stats_$set$g"
      done
      step steps/train_jfa.py --config "$config" "${jobs[@]}" "$dir/ubm$g" "$dir/stats_$train$g" "$dir/jfa$g"
    done
  done 3<<<"$systems"
fi

if stage 4 "enrolment and scoring"; then
  while IFS=$'\t' read -r -u 3 system _; do
    for condition in $conditions; do
      for gender in $genders; do
        g=$(suffix_of "$gender") dir=$exp/$system lists=$data/conditions/$condition${g:+/$gender}
        [[ -f $lists/trials ]] || continue # a condition may have only one gender
        step steps/enroll_jfa.py --models "$lists/enroll" "${jobs[@]}" \
          "$dir/jfa$g" "$dir/stats_enroll$g" "$dir/models_$condition$g"
        step steps/score_jfa.py "${jobs[@]}" "$dir/jfa$g" "$dir/models_$condition$g" \
          "$dir/stats_test$g" "$lists/trials" "$dir/scores_$condition$g"
      done
    done
  done 3<<<"$systems"
fi

if stage 5 "score normalisation and fusion"; then
  for condition in $conditions; do
    step steps/fuse_scores.py --setup "$setup" "$work" "$condition"
  done
fi

if stage 6 "report"; then
  step steps/make_report.py --setup "$setup" "$work"
fi
