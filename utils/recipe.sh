# shellcheck shell=bash disable=SC2034
# What both recipes' run.sh use: options, stages, and calling a step.

work='' setup='' stage=0 stop_stage=6 force='' nj=1 lexicon='' channel='' skip_unreadable='' compress=''
development='' # the data sets of development trials, one a line; run.sh sets it after stage 0
prepare=()

# start_recipe NAME DIRECTORY [options]: set the variables above, and take the work directory.
start_recipe() {
  "$PHASEVOX_ROOT/utils/install.sh"
  local variables
  variables=$("$PHASEVOX_ROOT/utils/recipe_options.py" variables "$@")
  eval "$variables"
  mkdir -p "$work/.provenance"
  # The lock lasts while this shell or any of its jobs lives, so two runs never share a directory.
  exec 9>>"$work/.provenance/recipe.lock"
  "$PHASEVOX_ROOT/utils/recipe_options.py" begin "$@"
  export PHASEVOX_REBUILT_MARK=$work/.provenance/rebuilt
  rm -f "$PHASEVOX_REBUILT_MARK"
}

# stage NUMBER TITLE: whether to go through this stage. One before --stage is gone through too, but
# its steps only build what is missing, and refuse what is stale.
stage() {
  unset PHASEVOX_SKIPPED_STAGE PHASEVOX_FORCE
  if (($1 > stop_stage)); then
    return 1
  elif (($1 < stage)); then
    export PHASEVOX_SKIPPED_STAGE=$1
  else
    export PHASEVOX_FORCE=$force
    printf '\nStage %s: %s\n' "$1" "$2"
  fi
}

# step SCRIPT [arguments]: run one of our scripts, and add its command line to commands.log.
step() {
  local script=$1
  [[ $script == /* ]] || script=$PHASEVOX_ROOT/$script
  if [[ -z ${PHASEVOX_SKIPPED_STAGE:-} ]]; then
    { printf '%q ' "$script" "${@:2}" && echo; } >>"$work/commands.log"
  fi
  "$script" "${@:2}"
}

# describe WHAT: rows about the setup and its corpus; see utils/describe_experiment.py --help.
describe() {
  "$PHASEVOX_ROOT/utils/describe_experiment.py" --setup "$setup" "$work" "$1"
}

# make_features: stage 1, the same in both recipes.
make_features() {
  local rows feature config set fingerprints detector
  local reading=(--nj "$nj" --cmd "${cmd:?}" ${channel:+--channel "$channel"})
  config=$(describe augmentation)
  if [[ -n $config ]]; then
    set=$work/data/$(describe training-set)
    step steps/augment_data.py --config "$config" "${reading[@]}" "${set%_augmented}" "$set"
  fi
  if [[ $development == *dev_augmented ]]; then
    step steps/augment_trials.py --config "$config" "${reading[@]}" "$work/data/dev" "$work/data/dev_augmented"
  fi
  step utils/check_disk.py --setup "$setup" ${compress:+--compress} "$work"
  rows=$(describe detectors)
  while IFS=$'\t' read -r -u 3 detector set && [[ -n $detector ]]; do
    step steps/find_speech.py --vad "$detector" "${reading[@]}" "$work/data/$set" "$work/data/speech/$detector/$set"
  done 3<<<"$rows"
  rows=$(describe features)
  while IFS=$'\t' read -r -u 3 feature config set fingerprints detector; do
    [[ $fingerprints == yes ]] || fingerprints=''
    step steps/make_feats.py --config "$config" ${detector:+--speech "$work/data/speech/$detector/$set"} \
      "${reading[@]}" ${skip_unreadable:+--skip-unreadable} ${compress:+--compress} ${fingerprints:+--fingerprints} \
      "$work/data/$set" "$work/data/$feature/$set"
  done 3<<<"$rows"
  step steps/check_leaks.py --setup "$setup" "$work"
}
