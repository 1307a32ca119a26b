"""Numerics only: arrays in, model out. The entry point is `narxis.core.job.identify.identify`."""
