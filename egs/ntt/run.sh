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
train=$(describe training-set) # background speech, or else the enrolment speech; never the tests
cohort=$(describe cohort-set)  # empty unless the enrolled speakers cannot be their own cohort
if [[ -z $lexicon && -f $data/lexicon.txt ]]; then lexicon=$data/lexicon.txt; fi

if stage 1 "features and voice activity"; then
  make_features
fi

if stage 2 "speaker-independent models"; then
  # Only HMMs have one: each of the paper's GMMs is trained on its own speaker alone.
  while IFS=$'\t' read -r -u 3 system feature type config _; do
    [[ $type == hmm ]] || continue
    step steps/train_hmm.py --config "$config" ${lexicon:+--lexicon "$lexicon"} "${jobs[@]}" \
      "$data/$feature/$train" "$exp/$system/independent"
  done 3<<<"$systems"
fi

if stage 3 "speaker GMMs and HMMs"; then
  models=$data/conditions/${conditions%%$'\n'*}/enroll # the same in every condition
  while IFS=$'\t' read -r -u 3 system feature type config _; do
    case $type in
      gmm) source=(--config "$config") ;;
      hmm) source=(--adapt "$exp/$system/independent") ;;
    esac
    step steps/train_speakers.py "${source[@]}" --models "$models" \
      ${cohort:+--cohort-data "$data/$feature/$cohort"} "${jobs[@]}" \
      "$data/$feature/enroll" "$exp/$system/speakers"
  done 3<<<"$systems"
fi

if stage 4 "log-likelihoods of the tests"; then
  while IFS=$'\t' read -r -u 3 system feature _; do
    for condition in $conditions; do
      step steps/score_speakers.py "${jobs[@]}" "$exp/$system/speakers" "$data/$feature/test" \
        "$data/conditions/$condition/trials" "$exp/$system/scores_$condition"
    done
  done 3<<<"$systems"
fi

if stage 5 "fusion and cohort normalisation"; then
  for condition in $conditions; do
    step steps/fuse_scores.py --setup "$setup" "$work" "$condition"
  done
fi

if stage 6 "report"; then
  step steps/make_report.py --setup "$setup" "$work"
fi
