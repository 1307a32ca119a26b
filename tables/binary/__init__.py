"""Readers of arrays, workbooks, MATLAB, HDF5, TDMS and Parquet files."""
