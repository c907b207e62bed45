# shellcheck shell=bash disable=SC2034
# What every recipe's run.sh uses: its options, its stages, calling a step, and the work that all have alike.

work='' setup='' stage=0 stop_stage=6 force='' nj=1 lexicon='' channel='' skip_unreadable='' compress='' controls=''
prepare=() jobs=()
keep_speechless='' # a recipe sets it, to make features of recordings in which no speech is found

# `describe_experiment` sets these, each a list of words.
systems=''                  # all of them
folds=''                    # in which a spoofing recipe holds out its training speakers
feature_systems=''          # one system for each feature config
ubm_systems=''              # one for each UBM, which later systems may share
statistics_systems=''       # those of them whose statistics are kept
subspace_systems=''         # that learn from statistics: jfa, eigenchannel, ivector
borrowed_systems=''         # of the same types, that the ready model has trained
encoder_systems=''          # that run a pretrained network
vector_systems=''           # all of those, whose scores are dot products
frame_systems=''            # that score frames under each speaker's model: gmm, map, hmm
hmm_systems=''              # those of them that first train a speaker-independent model
compact=''                  # a word, if the setup spares the disk
genders=''                  # f and m, or `pooled` where the data cannot support a model for each
sets=''                     # the data sets that need features
train='' original_train=''  # background speech, or else the enrolment speech; with its degraded copies, and without
conditions='' development=''
enrolments=''               # those of both that do not enrol as an earlier one does

# start_recipe DIRECTORY [options]: set the options' variables, and take the work directory.
start_recipe() {
  case " $* " in
    *" --encoder"[\ =]*) "$PHASEVOX_ROOT/utils/install.sh" --encoder ;;
    *) "$PHASEVOX_ROOT/utils/install.sh" ;;
  esac
  local variables
  variables=$("$PHASEVOX_ROOT/utils/recipe_options.py" variables "$@")
  eval "$variables"
  jobs=(--nj "$nj" --cmd "${cmd:?}")
  mkdir -p "$work/.provenance"
  # The lock lasts while this shell or any of its jobs lives, so two runs never share a directory.
  exec 9>>"$work/.provenance/recipe.lock"
  "$PHASEVOX_ROOT/utils/recipe_options.py" begin "$@"
  export PHASEVOX_REBUILT_MARK=$work/.provenance/rebuilt
  rm -f "$PHASEVOX_REBUILT_MARK"
  start_step_server
}

# Starting Python costs more than most steps' work, so one is started here, and asked on descriptor 7 to fork each step.
# It answers on 8. Descriptors 5 and 6 remember where its output goes.
start_step_server() {
  local pipes
  pipes=$(mktemp -d)
  mkfifo "$pipes/requests" "$pipes/statuses"
  # The shell opens both ends, so that it can never wait for a server that failed to start.
  "$PHASEVOX_ROOT/utils/serve_steps.py" 7<"$pipes/requests" 8>"$pipes/statuses" &
  step_server=$!
  exec 5>&1 6>&2 7>"$pipes/requests" 8<"$pipes/statuses"
  rm -r "$pipes"
  trap 'exec 7>&-; wait "$step_server" || :' EXIT
}

# served SCRIPT [arguments]: have the server run it, and return its status.
served() (
  trap '' INT # as for any command, wait until the step has dealt with it
  names=$(compgen -e)
  {
    printf '%s\0' "$PWD" "$(($(wc -l <<<"$names")))"
    for name in $names; do printf '%s=%s\0' "$name" "${!name}"; done
    printf '%s\0' $# "$@"
  } >&7
  read -r status <&8
  exit "${status:-1}"
)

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
  if [[ /dev/fd/1 -ef /dev/fd/5 && /dev/fd/2 -ef /dev/fd/6 ]] && grep -qs '^"exec" .*utils/python.sh' "$script"; then
    served "$script" "${@:2}"
  else # its output is redirected, or it is not one of ours
    "$script" "${@:2}"
  fi
}

# describe_experiment: after stage 0, set the lists above, and define `path`. That prints where a thing is in the work
# directory, or nothing if this experiment has none. A SET may also be CONDITION/enroll or CONDITION/test.
#   path features|statistics SYSTEM SET [GENDER]     path ubm|trained|adapted_from|cohort SYSTEM [GENDER]
#   path models|scores SYSTEM CONDITION [GENDER]     path trials|enrolment CONDITION [GENDER]
#   path inputs SYSTEM SET [GENDER], the statistics or, where none are kept, the features
#   path feature_config|ubm_config|model_config SYSTEM     path per_speaker SYSTEM SET, a number
#   path compressed SET, a word if the setup compresses its features
describe_experiment() {
  local description
  description=$("$PHASEVOX_ROOT/utils/describe_experiment.py" --setup "$setup" "$work")
  eval "$description"
}

# make_features: list the degraded copies, and make every feature in one reading of the audio; then a check for leaks.
make_features() {
  local config shared system set features compressed fingerprints most configs outputs
  local reading=("${jobs[@]}" ${channel:+--channel "$channel"})
  config=$(path augmentation)
  shared=$(path shared_development)
  if [[ -n $config ]]; then
    step steps/augment_data.py --config "$config" --piped "${reading[@]}" \
      "$(path audio "$original_train")" "$(path audio "$train")"
  fi
  if [[ -n $shared ]]; then
    step steps/augment_trials.py --config "$config" "${reading[@]}" "$(path development)" "$shared"
  fi
  step utils/check_disk.py --setup "$setup" ${compress:+--compress} "$work"

  for set in $sets; do
    configs=() outputs=()
    for system in $feature_systems; do
      features=$(path features "$system" "$set")
      [[ -n $features ]] || continue # a GMM needs no training speech
      most=$(path per_speaker "$system" "$set")
      configs+=(--config "$(path feature_config "$system")" --per-speaker "${most:-0}")
      outputs+=("$features")
    done
    fingerprints=$(path fingerprints "$set")
    compressed=$compress$(path compressed "$set")
    step steps/make_feats.py "${configs[@]}" "${reading[@]}" \
      ${skip_unreadable:+--skip-unreadable} ${compressed:+--compress} ${fingerprints:+--fingerprints} \
      ${keep_speechless:+--keep-speechless} "$(path audio "$set")" "${outputs[@]}"
  done
  step steps/check_leaks.py --setup "$setup" "$work"
}

split_features_by_gender() {
  local gender system set
  for gender in ${genders#pooled}; do
    for system in $feature_systems; do
      for set in $sets; do
        [[ -n $(path features "$system" "$set") ]] || continue
        step utils/subset_data.py --gender "$gender" \
          "$(path features "$system" "$set")" "$(path features "$system" "$set" "$gender")"
      done
    done
  done
}

borrow_from_the_ready_model() {
  local system
  for system in $borrowed_systems; do
    step steps/borrow_stream.py "$system" "$(path ubm "$system")" "$(path trained "$system")"
  done
}

# accumulate_statistics SYSTEM GENDER: of each set that needs them.
accumulate_statistics() {
  local set statistics
  for set in $sets; do
    statistics=$(path statistics "$1" "$set" "$2")
    [[ -n $statistics ]] || continue
    step steps/acc_stats.py "${jobs[@]}" "$(path ubm "$1" "$2")" "$(path features "$1" "$set" "$2")" "$statistics"
  done
}

# run_encoder SYSTEM GENDER: its embeddings of each set, and a cohort of the training set's.
run_encoder() {
  local set embeddings config
  config=$(path model_config "$1")
  for set in $sets; do
    embeddings=$(path statistics "$1" "$set" "$2")
    [[ -n $embeddings ]] || continue
    step steps/extract_embeddings.py --config "$config" "${jobs[@]}" "$(path features "$1" "$set" "$2")" "$embeddings"
  done
  step steps/keep_cohort.py --config "$config" "${jobs[@]}" "$(path statistics "$1" "$train" "$2")" "$(path trained "$1" "$2")"
}

# enrol_on_frames SYSTEM CONDITION GENDER: each speaker's GMM, or a UBM or HMMs adapted to them.
enrol_on_frames() {
  local source cohort
  [[ -n $(path models "$1" "$2" "$3") ]] || return 0
  source=$(path adapted_from "$1" "$3")
  cohort=$(path cohort "$1" "$3")
  step steps/train_speakers.py --config "$(path model_config "$1")" ${source:+--adapt "$source"} \
    ${cohort:+--cohort-data "$cohort"} --models "$(path enrolment "$2" "$3")" "${jobs[@]}" \
    "$(path features "$1" "$2/enroll" "$3")" "$(path models "$1" "$2" "$3")"
}
