"""The family of nonlinear state-space models: fitting them, and choosing their size."""
