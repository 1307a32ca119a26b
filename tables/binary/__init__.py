"""Readers of arrays, workbooks, MATLAB and Parquet files."""
