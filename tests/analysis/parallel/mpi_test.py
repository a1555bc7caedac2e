"""Real MPI jobs under both launchers, over shared memory and loopback only."""

import json
import subprocess

from support.live import LiveTest, main, truths

LAUNCHERS = {
    "mpich": "mpiexec.mpich -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1"
             " -genv UCX_TLS self,sm",
    "openmpi": "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none"
               " --host localhost:3 --mca plm isolated --mca oob_tcp_if_include lo --mca pml ob1"
               " --mca btl self,vader --mca osc sm",
}


class Mpi(LiveTest):
    def run_job(self, library, compiler, source, ranks, **how):
        launcher, compiler = LAUNCHERS[library].split(), f"{compiler}.{library}"
        self.need(launcher[0], compiler)
        stem = self.fresh_path("")
        command = self.command_for(["-o", f"{stem}.dwell", "--",
                                    self.compile(source, compiler=compiler)])
        done = subprocess.run([*launcher, "-n", str(ranks), *command], capture_output=True,
                              stdin=subprocess.DEVNULL, timeout=180, **self.options_for(**how))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stderr.count("dwell: each rank writes its own file"), 1)
        self.assertNotIn("Hottest", done.stderr)
        return [f"{stem}.{rank}.dwell" for rank in range(ranks)], truths(done.stdout, required=False)

    def read(self, *arguments):
        return json.loads(self.dwell(*arguments, "--format", "json").stdout)

    def check_c(self, library):
        paths, truth = self.run_job(library, "mpicc", "cluster/late_rank.c", 3, as_user=True)
        job = self.read("report", "--view", "ranks", *paths)
        self.assertEqual([row["rank"] for row in job["rows"]], [0, 1, 2])
        self.assertEqual(len({row["host"] for row in job["rows"]}), 1)
        self.assertEqual((job["summary"]["late_rank"], job["summary"]["late_function"]),
                         (1, "refine_mesh"))
        mesh = job["functions"][0]
        self.assertEqual((mesh["name"], mesh["min_us"], mesh["max_rank"]), ("refine_mesh", 0, 1))
        self.assertAlmostEqual(mesh["mean_us"], mesh["max_us"] / 3, delta=1)
        self.assertAlmostEqual(mesh["imbalance_pct"], 66.7, delta=0.1)
        call = next(row for row in job["mpi"] if row["name"].endswith("MPI_Allreduce"))
        self.assertEqual((call["caller"], call["line"], call["min_rank"]),
                         ("main", truth["line"], 1))
        self.assertGreater(call["max_us"], 350_000)
        self.assertEqual(self.read("report", *paths)["imbalance"][0], mesh)

        merged = self.fresh_path()
        self.dwell("merge", "-o", merged, *paths)
        self.assertEqual(self.read("report", "--view", "ranks", merged)["rows"], job["rows"])

    def check_fortran(self, library):
        paths, _ = self.run_job(library, "mpif90", "cluster/late_rank.f90", 2)
        job = self.read("report", "--view", "ranks", *paths)
        self.assertEqual((job["summary"]["late_rank"], job["summary"]["late_function"]),
                         (0, "assemble"))
        call = next(row for row in job["mpi"] if "barrier" in row["name"].lower())
        self.assertEqual((call["line"], call["max_rank"]), (10, 1))

    def test_c_under_mpich(self):
        self.check_c("mpich")

    def test_c_under_open_mpi(self):
        self.check_c("openmpi")

    def test_fortran_under_mpich(self):
        self.check_fortran("mpich")

    def test_fortran_under_open_mpi(self):
        self.check_fortran("openmpi")

    def test_a_threads_sleep_counts_only_if_it_made_an_mpi_call(self):
        library = self.compile("cluster/helper.c", "-DLIBRARY", "-shared", "-fPIC", name="libmpi.so")
        program = self.compile("cluster/helper.c", str(library), name="helper")
        for way, counted in ("callback", False), ("send", True):
            stem = self.fresh_path("")
            self.dwell("-o", f"{stem}.dwell", "--", program, way, env={"PMI_RANK": "0"})
            (row,) = self.read("report", "--view", "ranks", f"{stem}.0.dwell")["rows"]
            self.assertEqual(row["compute_us"] > 600_000, counted, row)

    def test_the_launchers_rank_outranks_slurms(self):
        for env, rank in (({"SLURM_PROCID": "7"}, 7),
                          ({"SLURM_PROCID": "7", "PMI_RANK": "12"}, 12)):
            stem = self.fresh_path("")
            done = self.dwell("-o", f"{stem}.dwell", "--", "true", env=env)
            self.assertEqual(done.stderr.count("\n"), 0)
            (row,) = self.read("report", "--view", "ranks", f"{stem}.{rank}.dwell")["rows"]
            self.assertEqual(row["rank"], rank)

    def test_a_batch_script_a_shell_and_a_single_task_are_no_ranks(self):
        job = {"SLURM_PROCID": "0", "SLURM_JOB_ID": "9", "SLURM_NTASKS": "4"}
        step = {**job, "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "4"}
        single = {**step, "SLURM_STEP_NUM_TASKS": "1"}
        for env, is_rank in ((job, False), ({**job, "SLURM_STEP_ID": "4294967290"}, False),
                             ({**step, "SLURM_PTY_PORT": "1"}, False), (single, False),
                             ({**single, "PMIX_RANK": "0", "PMIX_NAMESPACE": "slurm.pmix.9.0"}, False),
                             ({"SLURM_PROCID": "0", "SLURM_NTASKS": "1"}, False),
                             (step, True), ({**job, "PMI_RANK": "0"}, True)):
            path = self.fresh_path()
            done = self.dwell("-o", path, "--", "true", env=env)
            self.assertEqual((path.exists(), "Wall" in done.stderr), (not is_rank, not is_rank), env)


main()
