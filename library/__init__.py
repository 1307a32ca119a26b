"""Jobs and models in this process. The command line runs on it, and `narxis` is its face."""
