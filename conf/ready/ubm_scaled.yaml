base: ../tuned/ubm_scaled.yaml
components: 256
