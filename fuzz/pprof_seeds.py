"""A profile that dwell exports, without its gzip wrapping."""

import gzip

from seeding import FOLDER, export

(FOLDER / "exported").write_bytes(gzip.decompress(export("pprof")))
