base: ../tuned/ubm_mean_deltas2.yaml
components: 256
