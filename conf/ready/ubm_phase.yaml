base: ../tuned/ubm_phase.yaml
components: 128
