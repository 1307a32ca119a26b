"""Compare models of any kind on data that they were not fitted to."""
