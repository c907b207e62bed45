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
. "$PHASEVOX_ROOT/utils/recipe.sh"

start_recipe ntt "$here" "$@"
data=$work/data exp=$work/exp jobs=(--nj "$nj" --cmd "$cmd")

if stage 0 "data and trials"; then
  step "${prepare[@]}" "$data"
fi

systems=$(describe systems)
conditions=$(describe conditions)
development=$(describe development)
scored=$(describe scored)      # the conditions, and then the development trials if there are any
train=$(describe training-set) # background speech, or else the enrolment speech; never the tests
cohort=$(describe cohort-set)  # empty unless the enrolled speakers cannot be their own cohort
if [[ -z $lexicon && -f $data/lexicon.txt ]]; then lexicon=$data/lexicon.txt; fi

# speakers_of NAME LISTS: where its models go. Conditions that enrol as the first does share that one's.
first=${conditions%%$'\n'*}
speakers_of() {
  if cmp -s "$data/$2/enroll" "$data/conditions/$first/enroll"; then echo speakers; else echo "speakers_$1"; fi
}

if stage 1 "features and voice activity"; then
  make_features
fi

if stage 2 "speaker-independent models"; then
  # Each of the paper's GMMs is trained on its own speaker alone, and needs none.
  while IFS=$'\t' read -r -u 3 system feature type config ubm_config ubm; do
    if [[ $type == hmm ]]; then
      step steps/train_hmm.py --config "$config" ${lexicon:+--lexicon "$lexicon"} "${jobs[@]}" \
        "$data/$feature/$train" "$exp/$system/independent"
    elif [[ $ubm == "$system" ]]; then
      step steps/train_ubm.py --config "$ubm_config" "${jobs[@]}" "$data/$feature/$train" "$exp/$ubm/ubm"
    fi
  done 3<<<"$systems"
fi

if stage 3 "speaker GMMs and HMMs, or statistics and subspaces"; then
  statistics=$(describe statistics)
  while IFS=$'\t' read -r -u 3 ubm feature set && [[ -n $ubm ]]; do
    step steps/acc_stats.py "${jobs[@]}" "$exp/$ubm/ubm" "$data/$feature/$set" "$exp/$ubm/stats_$set"
  done 3<<<"$statistics"
  while IFS=$'\t' read -r -u 3 system feature type config _ ubm; do
    case $type in
      gmm) source=(--config "$config") ;;
      map) source=(--config "$config" --adapt "$exp/$ubm/ubm") ;;
      hmm) source=(--adapt "$exp/$system/independent") ;;
      *)
        step steps/train_jfa.py --config "$config" "${jobs[@]}" "$exp/$ubm/ubm" "$exp/$ubm/stats_$train" "$exp/$system/jfa"
        continue
        ;;
    esac
    source+=(${cohort:+--cohort-data "$data/$feature/$cohort"} "${jobs[@]}")
    while IFS=$'\t' read -r -u 4 name lists enroll _; do
      speakers=$(speakers_of "$name" "$lists")
      [[ $speakers != speakers || $name == "$first" ]] || continue
      step steps/train_speakers.py "${source[@]}" --models "$data/$lists/enroll" \
        "$data/$feature/$enroll" "$exp/$system/$speakers"
    done 4<<<"$scored"
  done 3<<<"$systems"
fi

if stage 4 "scores of the tests"; then
  while IFS=$'\t' read -r -u 3 system feature type _ _ ubm; do
    while IFS=$'\t' read -r -u 4 name lists enroll test; do
      dir=$exp/$system trials=$data/$lists/trials
      if [[ $type =~ ^(gmm|map|hmm)$ ]]; then
        speakers=$dir/$(speakers_of "$name" "$lists")
        step steps/score_speakers.py "${jobs[@]}" "$speakers" "$data/$feature/$test" "$trials" "$dir/scores_$name"
      else
        step steps/enroll_jfa.py --models "$data/$lists/enroll" "${jobs[@]}" \
          "$dir/jfa" "$exp/$ubm/stats_$enroll" "$dir/models_$name"
        step steps/score_jfa.py "${jobs[@]}" \
          "$dir/jfa" "$dir/models_$name" "$exp/$ubm/stats_$test" "$trials" "$dir/scores_$name"
      fi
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
