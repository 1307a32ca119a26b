"""The export format that a file's name stands for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from narxis.core.schema.export import ExportFormat

FORMAT_BY_SUFFIX: "dict[str, ExportFormat]" = {
    ".json": "json",
    ".py": "python",
    ".c": "c",
    ".h": "header",
    ".m": "matlab",
    ".tex": "latex",
}
