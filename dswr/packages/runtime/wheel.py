"""Building a wheel of the running dswr, in memory and without a build backend."""

import base64
import csv
import hashlib
import io
import zipfile
from functools import cache

from dswr.packages.runtime.dependencies import DISTRIBUTION_NAME, get_own_distribution, iter_requirements
from dswr.packages.runtime.identity import collect_files, get_build


@cache
def build_wheel() -> tuple[str, bytes]:
    """Return the wheel's file name and content."""
    distribution, version = get_own_distribution(), get_build().version
    stem = f"{DISTRIBUTION_NAME.replace('-', '_')}-{version}"
    metadata_lines = [
        "Metadata-Version: 2.1",
        f"Name: {DISTRIBUTION_NAME}",
        f"Version: {version}",
        f"Requires-Python: {distribution.metadata['Requires-Python']}",
        *(f"Requires-Dist: {requirement}" for requirement in iter_requirements(distribution.requires)),
    ]
    dist_info = {
        "METADATA": "\n".join(metadata_lines) + "\n",
        "WHEEL": "Wheel-Version: 1.0\nGenerator: dswr\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": distribution.read_text("entry_points.txt") or "",
    }
    files = dict(collect_files())
    files |= {f"{stem}.dist-info/{name}": text.encode() for name, text in dist_info.items()}
    record_path, record = f"{stem}.dist-info/RECORD", io.StringIO()
    rows = [(path, _format_record_hash(data), len(data)) for path, data in files.items()]
    csv.writer(record).writerows([*rows, (record_path, "", "")])
    files[record_path] = record.getvalue().encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return f"{stem}-py3-none-any.whl", buffer.getvalue()


def _format_record_hash(data: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
