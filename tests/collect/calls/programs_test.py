"""Real programs keep their output and status, and their counts agree with Callgrind's."""

import platform
import socket
import subprocess
import time
import unittest

from counting import CountingTest
from support.live import main

LUA = """local words = {}
for i = 1, 3000 do words[i] = tostring(i * 7919 % 1009) end
table.sort(words)
for i = 1, 50 do pcall(error, words[i]) end
print(#table.concat(words):gsub("1", "%0%0"))"""

FORTRAN = """program sums
integer :: i
integer(8) :: total = 0
!$omp parallel do reduction(+:total)
do i = 1, 100000
  total = total + part(i)
end do
print *, total
stop 3
contains
integer function part(n)
  integer, intent(in) :: n
  part = mod(n, 7)
end function
end program
"""

RUST = """#[inline(never)] #[no_mangle] fn part(n: u64) -> u64 { if n == 99 { panic!("caught") } n % 7 }
fn main() {
    let threads: Vec<_> = (0..4).map(|_| std::thread::spawn(|| (0..100).map(part).sum::<u64>())).collect();
    println!("{}", threads.into_iter().filter_map(|thread| thread.join().err()).count());
    std::process::exit(4)
}
"""

GO = """package main
import ("fmt"; "os")
func deep(n int) int { if n == 0 { return 0 }; return deep(n-1) + 1 }
func main() { done := make(chan int); go func() { done <- deep(100000) }(); fmt.Println(<-done); os.Exit(5) }
"""


@unittest.skipUnless(platform.machine() == "x86_64", "only x86-64 code is patched")
class ProgramsTest(CountingTest):
    def unchanged(self, *command, options=(), **how):
        plain = subprocess.run(command, capture_output=True, **self.options_for(**how))
        path, done = self.count(*command, options=options, status=plain.returncode, **how)
        self.assertNotEqual(plain.stdout, "")
        self.assertEqual(done.stdout, plain.stdout)
        return path

    def build(self, name, text, *command):
        self.need(command[0])
        (self.folder / name).write_text(text)
        subprocess.run([*command, name], check=True,
                       **self.options_for(env={"GOCACHE": str(self.folder / "go-cache")}))

    def test_xz_agrees_with_callgrind_on_every_function(self):
        self.need("xz", "valgrind")
        (self.folder / "text").write_text("".join(f"{i * i % 9973}\n" for i in range(20000)))
        command = "xz", "-T1", "-k", "-f", "-1", "text"
        patched, _ = self.count(*command, options=["--in", "liblzma"])
        packed = (self.folder / "text.xz").read_bytes()
        (self.folder / "text.xz").unlink()
        simulated, _ = self.count(*command, options=["--in", "liblzma", "--select", "blocks"])
        self.assertEqual((self.folder / "text.xz").read_bytes(), packed)
        ours, theirs = self.calls(patched), self.calls(simulated)
        self.assertGreater(sum(theirs.values()), 100000)
        self.assert_holds(ours, theirs)

    def test_lua_agrees_with_callgrinds_own_file(self):
        self.need("lua5.4", "valgrind")
        ours = self.calls(self.unchanged("lua5.4", "-e", LUA))
        subprocess.run(["valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=lua.out", "lua5.4", "-e", LUA],
                       check=True, capture_output=True, **self.options_for())
        theirs = {name: calls for name, calls in self.calls(self.folder / "lua.out").items()
                  if name.startswith("lua")}
        self.assertGreater(len(theirs), 50)
        self.assert_holds(ours, theirs)

    def test_python_with_all_its_libraries(self):
        script = ("import hashlib, os, ssl, subprocess, threading; t = threading.Thread(target=print, args=[1]); "
                  "t.start(); t.join(); print(hashlib.sha512(bytes(9999)).hexdigest(), "
                  "subprocess.check_output('date +child', shell=True), os.open('/', 0)); exit(3)")
        self.need("/usr/bin/python3")
        path = self.unchanged("/usr/bin/python3", "-c", script, options=["--in", "."])
        self.assertEqual(self.calls(path)["pthread_create"], 1)

    def test_fortran_with_openmp(self):
        self.build("sums.f90", FORTRAN, "gfortran", "-g", "-fopenmp", "-o", "sums")
        calls = self.calls(self.unchanged("./sums", env={"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}))
        self.assertEqual([count for name, count in calls.items() if "part" in name], [100000])

    def test_rust_with_panics(self):
        self.build("panics.rs", RUST, "rustc", "-g", "-C", "opt-level=1")
        calls = self.calls(self.unchanged("./panics"))
        self.assertEqual([count for name, count in calls.items() if name.split("::")[-1] == "part"], [400])

    def test_go_runs_and_is_said_not_to_be_counted(self):
        self.build("deep.go", GO, "go", "build", "-o", "deep")
        path = self.unchanged("./deep")
        self.assertEqual(self.calls(path), {})
        self.assertIn("Go runtime", " ".join(self.report(path)["warnings"]))

    def test_redis_serves_and_saves(self):
        self.need("redis-server")
        address, path = str(self.folder / "redis.sock"), self.fresh_path()
        command = self.command_for(["count", "-o", path, "--", "redis-server", "--port", "0",
                                    "--unixsocket", address, "--dir", self.folder])
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                              **self.options_for()) as server, socket.socket(socket.AF_UNIX) as client:
            self.addCleanup(server.terminate)
            while client.connect_ex(address) and server.poll() is None:
                time.sleep(0.05)
            client.sendall(b"INCR visits\r\n" * 100 + b"GET visits\r\nSAVE\r\n")
            replies = client.makefile("rb")
            answers = [replies.readline() for _ in range(103)]
            client.sendall(b"SHUTDOWN\r\n")
        self.assertEqual((answers[-2:], server.returncode), ([b"100\r\n", b"+OK\r\n"], 0))
        self.assertEqual(self.calls(path)["incrCommand"], 100)


if __name__ == "__main__":
    main()
