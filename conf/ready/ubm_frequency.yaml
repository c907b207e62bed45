base: ../tuned/ubm_frequency.yaml
components: 128
