"""The export format that a file's name stands for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from narxis.core.schema.model import ExportFormat

FORMAT_BY_SUFFIX: "dict[str, ExportFormat]" = {
    ".json": "json",
    ".py": "python",
    ".c": "c",
    ".m": "matlab",
    ".tex": "latex",
}
