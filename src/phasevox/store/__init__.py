"""What users keep: model directories, model files and speaker sets."""
