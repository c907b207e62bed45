base: ubm_frequency.yaml
components: 512
