#!/usr/bin/env bash
# usage: benchmarks/ivectors.sh DATA DIR
# Our i-vectors with the features and sizes of Kaldi's sre08 recipe, on the data/ of nist08 on LibriSpeech.
set -euo pipefail
root=$(CDPATH='' cd "$(dirname "$0")/.." && pwd)
steps=$root/steps data=$1 dir=$2

for set in train enroll test; do
  "$steps/make_feats.py" --config "$root/conf/sre08/mfcc.yaml" "$data/$set" "$dir/$set"
done
"$steps/train_ubm.py" --config "$root/conf/sre08/ubm.yaml" "$dir/train" "$dir/ubm"
for set in train enroll test; do
  "$steps/acc_stats.py" "$dir/ubm" "$dir/$set" "$dir/stats_$set"
done
"$steps/train_jfa.py" --config "$root/conf/ivector.yaml" "$dir/ubm" "$dir/stats_train" "$dir/model"
for name in long 10sec; do
  "$steps/enroll_jfa.py" --models "$data/conditions/$name/enroll" "$dir/model" "$dir/stats_enroll" "$dir/models_$name"
  "$steps/score_jfa.py" "$dir/model" "$dir/models_$name" "$dir/stats_test" "$data/conditions/$name/trials" "$dir/$name"
done
