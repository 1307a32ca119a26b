"""Find the channels in a TDMS file. Each group of channels is a record."""

import numpy as np
from nptdms import TdmsChannel, TdmsFile

from narxis.tables.binary.converters import Conversion, Details
from narxis.tables.binary.variables import Contents, Even, Variable
from narxis.tables.columns.units import seconds_in
from narxis.tables.limits import MAX_CELLS, require_at_most

# LabVIEW's start for a waveform that has none.
_NO_START = np.datetime64("1904-01-02")


def convert(conversion: Conversion) -> Details:
    contents = Contents()
    file = TdmsFile.read_metadata(conversion.source)
    require_at_most(sum(map(len, _channels(file))), MAX_CELLS, "values")
    file = TdmsFile.read(conversion.source)
    if file.file_status.incomplete_final_segment:
        contents.notes.append("The file is cut short. The samples before the cut were read.")
    channels = _channels(file)
    timings = _timings(channels)
    for channel in channels:
        values = channel[:].astype(np.str_) if channel.dtype.hasobject else channel[:]
        name, unit = f"{channel.group_name}.{channel.name}", channel.properties.get("unit_string")
        # A group of single values or of words describes the test.
        record = channel.group_name if values.size > 1 and values.dtype.kind != "U" else None
        time = timings.get(channel.path) if record else None
        contents.variables.append(Variable(name, values, unit and str(unit), time, record))
    return contents.saved(conversion.plain)


def _channels(file: TdmsFile) -> list[TdmsChannel]:
    return [channel for group in file.groups() for channel in group.channels() if len(channel)]


def _start(channel: TdmsChannel) -> np.datetime64 | None:
    start = channel.properties.get("wf_start_time")
    absolute = channel.properties.get("wf_time_pref") != "relative"
    return start if absolute and isinstance(start, np.datetime64) and start > _NO_START else None


def _timings(channels: list[TdmsChannel]) -> dict[str, Even]:
    """By path, from the earliest start."""
    timings = {c.path: timing for c in channels if (timing := _own_timing(c))}
    starts = {c.path: start for c in channels if c.path in timings and (start := _start(c))}
    first = min(starts.values(), default=_NO_START)
    fastest = min((timing.period for timing in timings.values()), default=0)
    for path, start in starts.items():
        late = float((start - first) / np.timedelta64(1, "s"))
        # The channels of one task are stamped a moment apart.
        if late > fastest / 2:
            timings[path] = timings[path]._replace(start=timings[path].start + late)
    return timings


def _own_timing(channel: TdmsChannel) -> Even | None:
    """None for a spectrum, whose increment is in hertz."""
    properties = channel.properties
    scale = seconds_in(properties.get("wf_xunit_string") or "s") or 0
    start, period = (
        float(properties.get(k, 0)) * scale for k in ("wf_start_offset", "wf_increment")
    )
    return Even(start, period) if 0 < period < np.inf else None
