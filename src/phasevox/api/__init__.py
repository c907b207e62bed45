"""What `import phasevox` offers, which `public` lists. The commands that use a model import only their part."""
