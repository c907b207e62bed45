# shellcheck shell=bash disable=SC2034
# Where jobs run unless --cmd says otherwise: local, slurm, or a Kaldi runner such as "queue.pl -q all.q".
cmd=local
