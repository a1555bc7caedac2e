"""The critical path of real programs, as an ordinary user and with both sources.

On a loaded machine the path waits for cores, and may truly pass through other work for a while. So
these tests ask where most of it lies, and path_test.c asks for exact amounts."""

import json
import subprocess

from support.live import PROGRAMS, LiveTest, main, weight

MPIRUN = ("mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --host localhost:2"
          " --mca plm isolated --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader"
          " --mca osc sm -n 2").split()


class PathTest(LiveTest):
    def check(self, path, needed="needed", spare="spare", edges=()):
        stacks = self.folded(path, "--metric", "critical", "--no-inline")
        view = self.report(path, "--view", "critical")
        wall = view["summary"]["wall_us"]
        self.assertAlmostEqual(sum(stacks.values()), wall, delta=len(stacks) + wall / 1000)
        self.assertGreater(weight(stacks, needed), wall / 3, view["rows"])
        self.assertLess(weight(stacks, spare), weight(stacks, needed) / 3, view["rows"])
        if edges:
            self.assertTrue({row["edge"] for row in view["rows"]} & set(edges), view["rows"])
        return view


class Cases:
    source = None

    def setUp(self):
        if self.source == "perf":
            self.need_perf_events()

    def run_it(self, *command):
        return self.record(*command, options=["--source", self.source], as_user=True)[0]

    def shape(self, name):
        return self.run_it(self.compile("critical/shapes.c", "-pthread", "-fopenmp"), name)

    def test_a_join_is_seen(self):
        view = self.check(self.shape("join"))
        self.assertIn(("join", "seen", False),
                      [(row["edge"], row["evidence"], row["inferred"]) for row in view["rows"]])

    def test_a_pipe_with_small_buffers(self):
        self.check(self.shape("slow_writer"), edges=["pipe", "child"])

    def test_a_local_socket(self):
        self.check(self.shape("local_socket"), edges=["socket"])

    def test_a_loopback_connection(self):
        self.check(self.shape("loopback"), edges=["socket"])

    def test_timeouts_are_not_for_other_threads(self):
        self.check(self.shape("timeouts"), "nap_on_condition")

    def test_a_barrier(self):
        self.check(self.shape("turns"), edges=["condition"])

    def test_openmp(self):
        self.check(self.shape("openmp"), edges=["openmp"])

    def test_a_shell_pipeline(self):
        program = self.compile("critical/shapes.c", "-pthread", "-fopenmp")
        path = self.run_it("sh", "-c", f"{program} join | cat | wc")
        self.check(path, edges=["child"])

    def test_make(self):
        self.need("make")
        program = self.compile("critical/shapes.c", "-pthread", "-fopenmp")
        makefile = self.fresh_path(".mk")
        makefile.write_text(f"all: a slow b c\nslow: ; {program} join\na b c: ; sleep 0.02\n")
        rows = self.report(self.run_it("make", "-j2", "-f", makefile), "--view", "processes",
                           "--metric", "critical")["rows"]
        self.assertEqual(max(rows, key=lambda row: row["total_us"])["command"], f"{program} join")

    def built(self, name, *command):
        self.need(command[0])
        program = self.folder / name
        subprocess.run([*command[:-1], "-o", program, PROGRAMS / command[-1]], check=True)
        return program

    def test_rusts_channels(self):
        program = self.built("stages", "rustc", "-O", "-g", "critical/stages.rs")
        self.check(self.run_it(program), "stages::needed", "stages::spare")

    def test_a_recording_of_the_launcher_names_the_late_rank(self):
        self.need(MPIRUN[0], "mpicc.openmpi")
        path = self.run_it(*MPIRUN, self.compile("critical/ranks.c", compiler="mpicc.openmpi"), "one")
        self.assertIn("wait for rank 1", self.dwell("explain", path).stdout)

    def test_mpi_ranks(self):
        self.need(MPIRUN[0], "mpicc.openmpi")
        stem = self.fresh_path("")
        program = self.compile("critical/ranks.c", compiler="mpicc.openmpi")
        command = self.command_for(["record", "--source", self.source, "-o", f"{stem}.dwell", "--",
                                    program])
        subprocess.run([*MPIRUN, *command], check=True, capture_output=True, timeout=180,
                       stdin=subprocess.DEVNULL, **self.options_for(as_user=True))
        merged = self.fresh_path()
        self.dwell("merge", "-o", merged, f"{stem}.0.dwell", f"{stem}.1.dwell")
        stacks = self.folded(merged, "--metric", "critical")
        self.assertLess(weight(stacks, "spare"), weight(stacks, "needed") / 8)
        ranks = self.report(merged, "--view", "critical", "--focus", "needed")["threads"]
        self.assertEqual({row["rank"] for row in ranks}, {0, 1})


class Ptrace(Cases, PathTest):
    source = "ptrace"


class Perf(Cases, PathTest):
    source = "perf"


class Go(PathTest):
    """Saved recordings of critical/group.go. On a loaded machine its runtime takes other turns."""

    def test_a_wait_group(self):
        for source in ("perf", "ptrace"):
            self.check(PROGRAMS.parent / f"fixtures/critical/group.{source}.dwell", "main.needed",
                       "main.spare", edges=["condition"])


class Commands(LiveTest):
    """On a saved recording, which says nothing of timeouts or of pipes."""

    saved = PROGRAMS.parent / "fixtures/version-1/game.dwell"

    def test_views_add_up_to_the_elapsed_time(self):
        for view, key in [("functions", "self_us"), ("lines", "self_us"), ("modules", "self_us"),
                          ("threads", "total_us"), ("processes", "total_us"),
                          ("critical", "critical_us")]:
            report = self.report(self.saved, "--view", view, "--metric", "critical")
            self.assertAlmostEqual(sum(row[key] for row in report["rows"]),
                                   report["summary"]["wall_us"], delta=len(report["rows"]), msg=view)
            self.assertEqual(sum("timing alone" in text for text in report["warnings"]), 1, view)

    def test_waits_are_ranked_by_it(self):
        rows = self.report(self.saved, "--view", "waits", "--metric", "critical")["rows"]
        times = [row["critical_us"] for row in rows if not row["idle"]]
        self.assertGreater(times[0], 0)
        self.assertEqual(times, sorted(times, reverse=True))

    def test_an_export_keeps_it(self):
        exported = self.fresh_path(".pb.gz")
        self.dwell("export", "--format", "pprof", "--metric", "critical", "-o", exported, self.saved)
        ours, again = (sum(self.folded(path, "--metric", "critical").values())
                       for path in (self.saved, exported))
        self.assertAlmostEqual(ours, again, delta=ours / 1000)

    def test_diff(self):
        diff = json.loads(self.dwell("diff", "--metric", "critical", "--format", "json", self.saved,
                                     self.saved).stdout)
        self.assertEqual(diff["summary"]["metric"], "critical")
        self.assertGreater(len(diff["rows"]), 0)

    def test_folded_stacks_have_no_path(self):
        folded = self.fresh_path(".folded")
        folded.write_text("main;work 10\n")
        done = self.dwell("report", "--metric", "critical", folded, status=2)
        self.assertIn("no critical path", done.stderr)


main()
