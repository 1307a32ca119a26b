"""The kind `narx`: polynomial equations."""
