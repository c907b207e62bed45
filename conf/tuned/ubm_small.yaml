base: ubm.yaml
components: 256
