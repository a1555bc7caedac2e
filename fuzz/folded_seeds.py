"""Folded stacks as dwell writes them, and as people save them."""

from seeding import FOLDER, export

(FOLDER / "exported").write_bytes(export("folded"))
(FOLDER / "saved").write_bytes("\ufeff# note\r\nmain;größe 2_[i];read_[k] 0.5\r\n\r\nmain 1e3\r\n".encode())
