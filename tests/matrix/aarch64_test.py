"""The archive for AArch64, on Debian's arm64 kernel in a root that holds only glibc 2.17."""

import shutil
import subprocess

from support.live import BUILD, SOURCE, LiveTest, main
from support.systems import conda

JOB = """set -e
cd /dwell/build
mkdir proc lib64 opt
mv *.so.? lib64
ln -s lib64 lib
busybox mount -t proc proc proc
busybox zcat dwell-*.tar.gz | tar -x -C opt --strip-components 1
chmod 777 .
as_user() { chroot --userspec=1000:1000 . "$@"; }
as_user /opt/bin/dwell --locks -- /waits 3
as_user /opt/bin/dwell annotate --asm hold_table
as_user /opt/bin/dwell view -o page.html
as_user /opt/bin/dwell export --format sqlite -o profile.db
as_user /client traces cpu.prof
CPUPROFILE=cpu.prof as_user /client plain cpu.prof
as_user /opt/bin/dwell report cpu.prof.dwell
chroot . /opt/bin/dwell doctor
"""


class Aarch64(LiveTest):
    def test_the_archive_with_its_agent_and_libprofiler(self):
        subprocess.run(["make", "-C", SOURCE, "portable", "ARCH=aarch64", f"BUILD={BUILD}"], check=True)
        archive, = BUILD.glob("dwell-*-linux-aarch64.tar.gz")
        self.assertLess(archive.stat().st_size, 15e6)
        guest, sent = SOURCE / "build-arm", self.folder / "sent"
        (sent / "libdwell-preload").mkdir(parents=True)
        sysroot = conda("glibc-2.17-arm", "sysroot_linux-aarch64=2.17") / "aarch64-conda-linux-gnu/sysroot"
        flags = ["--target=aarch64-linux-gnu", f"--sysroot={sysroot}", f"--gcc-toolchain={guest}/root/usr",
                 f"-B{sysroot}/usr/lib64", "-fuse-ld=lld", "-mno-outline-atomics", "-D_SC_MINSIGSTKSZ=-1",
                 "-nodefaultlibs",
                 f"-L{sysroot}/usr/lib64", "-lpthread", "-lc"]
        programs = [
            self.compile("workloads/waits.c", *flags, compiler="clang", name="waits"),
            self.compile("profiler/client.c", *flags, guest / "build/libprofiler.so",
                         "-Wl,-rpath,/opt/lib/dwell", compiler="clang", name="client")]
        libraries = [sysroot / "lib64" / name
                     for name in ("ld-linux-aarch64.so.1", "libc.so.6", "libdl.so.2", "libpthread.so.0")]
        for file in archive, *programs, *libraries:
            shutil.copy(file, sent)
            (sent / file.name).chmod(0o755)
        done = subprocess.run([SOURCE / "scripts/guest/run", guest, sent, JOB], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertRegex(done.stdout, r"(?s)table_lock.*hold_table.*\bb\.ne\b.*wrote page.html.*\bfirst\b")
        self.assertRegex(done.stdout, r"(?m)^machine +yes")


main()
