base: ubm_mean.yaml
transform: {normalise: mean_variance}
