"""The kind `state_space`."""
