base: ../tuned/ubm_warped.yaml
components: 256
