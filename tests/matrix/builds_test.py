"""The source builds without a warning, and then works, with other compilers and distributions."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from support.live import SOURCE, LiveTest, main
from support.systems import CONDA_SYSROOT, KEPT, conda, debian, inside

CONDA_GCC = "bin/x86_64-conda-linux-gnu-gcc"
# conda-forge's GCC has a C library of its own, in whose place this puts Debian's.
SYSTEM_LIBC = "--sysroot=/ -B/usr/lib/x86_64-linux-gnu -isystem /usr/include/x86_64-linux-gnu"
# Without optimisation, and without the viewer's engine, which is Clang's work, whatever compiles the rest.
QUICKLY = "-DCMAKE_BUILD_TYPE=None -DWASM_LD=OFF"


class Builds(LiveTest):
    def run_words(self, *words, status=0, **variables):
        environment = {"JOBS": os.environ.get("JOBS", str(os.cpu_count())), "PATH": "/usr/sbin:/usr/bin:/sbin:/bin", **variables}
        done = subprocess.run(list(map(str, words)), text=True, env=environment, cwd=self.folder,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, status, done.stdout[-20000:])
        return done.stdout

    def build(self, name, cmake_flags="", within=(), **variables):
        """Returns what make said. `within` are the words that enter a tree."""
        source, build = (Path("/source"), Path("/") / name) if within else (SOURCE, KEPT / name)
        made = self.run_words(*within, "make", "--keep-going", "-C", source, f"BUILD={build}",
                              "WERROR=ON", f"CMAKE_FLAGS={cmake_flags}", **variables)
        scratch = Path("/tmp") if within else self.folder
        self.run_words(*within, "gcc", "-O2", "-g", "-pthread", f"-I{source}/tests/programs",
                       source / "tests/programs/workloads/waits.c", "-o", scratch / "waits")
        summary = self.run_words(*within, build / "dwell", "--locks", "-o", scratch / "waits.dwell",
                                 "--", scratch / "waits", 3)
        self.assertRegex(summary, "(?s)table_lock.*hold_table")
        return made

    def enter(self, suite, lacking=(), also=(), **mounts):
        if os.geteuid():
            self.skipTest("debootstrap needs root")
        within = inside(debian(suite), {"source": SOURCE, "proc": "/proc", "dev": "/dev", **mounts},
                        folder="/tmp")
        wanted = {package for file in SOURCE.glob("packages/build/*.txt") if file.stem != "viewer"
                  for package in file.read_text().split()}
        self.run_words(*within, "apt-get", "install", "-y", "--no-install-recommends",
                       "-oDpkg::Options::=--force-unsafe-io", *sorted(wanted - set(lacking)), *also)
        return within

    def test_debian_13_with_gcc_14(self):
        made = self.build("build", QUICKLY, self.enter("trixie"))
        self.assertEqual(re.findall("Building without (.*?):", made), ["`dwell view`"])

    def test_debian_13_with_gcc_13(self):
        self.build("build-gcc-13", QUICKLY, self.enter("trixie", also=["gcc-13"]), CC="gcc-13")

    def test_clang(self):
        self.build("build-clang", QUICKLY, CC="clang")

    def test_the_versions_of_ubuntu_22_04(self):
        """Debian 11's libraries are that old or older. The flags are the defaults of Ubuntu's GCC."""
        tools = conda("ubuntu", "gcc_impl_linux-64=11", "cmake=3.22")
        within = self.enter("bullseye", ["libzydis-dev"], **{str(tools)[1:]: tools})
        # Ubuntu has that of Linux 5.15, and Debian 11 one that is too old.
        shutil.copy2(tools / CONDA_SYSROOT / "usr/include/linux/perf_event.h",
                     debian("bullseye") / "usr/include/linux")
        made = self.build(
            "build", QUICKLY, within, CC=str(tools / CONDA_GCC), PATH=f"{tools}/bin:/usr/bin:/bin",
            CFLAGS=f"{SYSTEM_LIBC} -Og -D_FORTIFY_SOURCE=2 -fstack-protector-strong "
                   "-fstack-clash-protection -fcf-protection")
        self.assertIn("libZydis is missing", made)

    def test_the_layout_of_fedora_with_gcc_15_and_the_glibc_of_rhel_8(self):
        prefix = conda("fedora", "gcc_impl_linux-64=15", "sysroot_linux-64=2.28", "elfutils", "jansson",
                       "libdeflate", "libedit", "libcurl", "libsqlite", "liblzma-devel", "ncurses",
                       "protobuf-c", "zlib", "zstd")
        for header in "demangle.h", "ansidecl.h", "libiberty.h":
            shutil.copy2(f"/usr/include/libiberty/{header}", prefix / "include")
        shutil.copy2("/usr/lib/x86_64-linux-gnu/libiberty.a", prefix / "lib")
        self.build("build-fedora", f"-DCMAKE_FIND_ROOT_PATH='{prefix};{prefix / CONDA_SYSROOT}' "
                   "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY "
                   f"-DCMAKE_INSTALL_LIBDIR=lib64 {QUICKLY}", CC=str(prefix / CONDA_GCC),
                   PKG_CONFIG_LIBDIR=f"{prefix}/lib/pkgconfig")
        self.assertIn('"libedit.so.0"', (KEPT / "build-fedora/generated/sonames.h").read_text())


main()
