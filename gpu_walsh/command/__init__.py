"""The `gpu-walsh` command: the only layer that knows Hydra."""
