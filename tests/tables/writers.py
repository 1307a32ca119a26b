"""Write columns in each binary format, with that format's usual library."""

import io
import math
import tempfile
from pathlib import Path

import h5py
import matio
import nptdms
import numpy as np
import polars as pl
import scipy.io
import xlsxwriter
import xlwt


def _saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def npy(array):
    return _saved(lambda file: np.save(file, array))


def npz(arrays):
    return _saved(lambda file: np.savez_compressed(file, **arrays))


def mat(variables, **options):
    return _saved(lambda file: scipy.io.savemat(file, variables, **options))


def mat_objects(variables, version="v7.3"):
    with tempfile.TemporaryDirectory() as folder:
        matio.save_to_mat(f"{folder}/run.mat", variables, version=version)
        return Path(folder, "run.mat").read_bytes()


def hdf5(datasets, attributes=None):
    """`attributes` are by the path of a dataset or group."""

    def save(buffer):
        with h5py.File(buffer, "w") as file:
            for path, data in datasets.items():
                file.create_dataset(path, **data if isinstance(data, dict) else {"data": data})
            for path, own in (attributes or {}).items():
                file[path].attrs.update(own)

    return _saved(save)


def tdms(channels, properties=None):
    """Both are by `group/channel`."""

    def save(file):
        with nptdms.TdmsWriter(file) as writer:
            writer.write_segment(
                [
                    nptdms.ChannelObject(*path.split("/"), data, (properties or {}).get(path))
                    for path, data in channels.items()
                ]
            )

    return _saved(save)


def old_workbook(rows, formats=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Run")
    styles = {at: xlwt.easyxf(num_format_str=text) for at, text in enumerate(formats)}
    for number, row in enumerate(rows):
        for at, cell in enumerate(row):
            sheet.write(number, at, cell, styles.get(at, xlwt.Style.default_style))
    return _saved(book.save)


def formatted_workbook(names, rows, formats):
    def save(file):
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, names)
            for at, (column, text) in enumerate(zip(zip(*rows, strict=True), formats, strict=True)):
                sheet.write_column(1, at, column, book.add_format({"num_format": text}))

    return _saved(save)


def parquet(columns):
    return _saved(pl.DataFrame(columns).write_parquet)


def workbook(**sheets):
    """Each sheet is a list of rows, or a dict of cells by (row, column)."""

    def save(file):
        with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
            for name, cells in sheets.items():
                sheet = book.add_worksheet(name)
                if isinstance(cells, list):
                    cells = {(r, c): v for r, row in enumerate(cells) for c, v in enumerate(row)}
                for place, value in cells.items():
                    if not (isinstance(value, float) and math.isnan(value)):
                        sheet.write(*place, value)

    return _saved(save)


def timed(name, stamps):
    """Text with these stamps beside one signal."""
    return f"{name},y\n" + "".join(f"{stamp},{row % 3}\n" for row, stamp in enumerate(stamps))


def units(table):
    """Of the signals."""
    return {c.name: c.unit for c in table.description.columns if c.role == "signal"}


def notes(table):
    return " ".join(table.description.reading.notes)


def signals(table):
    return {name: column for name, column in values(table).items() if name in units(table)}


def values(table):
    """The columns as lists, with None for a missing sample."""
    return {
        name: [None if math.isnan(value) else value for value in column.tolist()]
        for name, column in table.columns.items()
    }
