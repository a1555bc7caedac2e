"""Parts of other systems, which are fetched once into the build folder, and ways to run in them."""

import shutil
import subprocess
import unittest

from support.live import BUILD

KEPT = BUILD / "matrix"
CONDA_SYSROOT = "x86_64-conda-linux-gnu/sysroot"


def made_once(name, tool, command):
    """`command` gives the words that fill a folder. Other words fill it afresh."""
    folder, note = KEPT / name, KEPT / f"{name}.made"
    words = [tool, *map(str, command(folder))]
    if not note.exists() or note.read_text() != str(words):
        if not shutil.which(tool):
            raise unittest.SkipTest(f"{tool} is not installed")
        shutil.rmtree(folder, ignore_errors=True)
        KEPT.mkdir(exist_ok=True)
        done = subprocess.run(words, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert done.returncode == 0, done.stdout[-4000:]
        note.write_text(str(words))
    return folder


def conda(name, *packages):
    return made_once(name, "micromamba", lambda folder: [
        "create", "--quiet", "--yes", "--prefix", folder, "--override-channels",
        "--channel", "conda-forge", *packages])


def debian(suite):
    """It needs root."""
    return made_once(suite, "debootstrap", lambda folder: ["--variant=minbase", suite, folder])


def inside(root, mounts, folder="/", user=None):
    """Words to put before a command. `mounts` maps folders of the root to those of this machine,
    for that command alone. With `user` it needs no privilege, and the command has none."""
    for target in mounts:
        (root / target).mkdir(parents=True, exist_ok=True)
    script = 'while [ "$1" != -- ]; do mount --rbind "$1" "$2" || exit; shift 2; done; shift; exec "$@"'
    pairs = [word for target, source in mounts.items() for word in (source, root / target)]
    return ["unshare", "--mount", *(["--map-root-user"] if user else []), "sh", "-c", script, "sh",
            *pairs, "--", "unshare", f"--root={root}", f"--wd={folder}",
            *([f"--map-user={user}", f"--map-group={user}"] if user else [])]
