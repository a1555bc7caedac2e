"""dwell push and record --push, against a stand-in for Pyroscope on loopback."""

import base64
import ssl
import subprocess

from pyroscope import Pyroscope
from support.live import SOURCE, LiveTest, main, truths, weight

DIRECT = {"no_proxy": "*"}


class Push(LiveTest):
    def serve(self, **options):
        self.need("go")
        server = Pyroscope(**options)
        self.addCleanup(server.stop)
        return server

    def folded_file(self, text="main;work 5\n"):
        path = self.fresh_path(".folded")
        path.write_text(text)
        return path

    def push(self, server, path, *options, status=0, env=None):
        return self.dwell("push", "--url", server.url, "--name", "app{env=a b}", *options, path,
                          status=status, env={**DIRECT, **(env or {})})

    def push_live(self, server, *command):
        return self.record(*command, env=DIRECT,
                           options=["--push", server.url, "--name", "app", "--every", 1])

    def test_cpu_and_wall_time_arrive_with_names_and_credentials(self):
        server = self.serve()
        path, _ = self.record(self.compile("workloads/waits.c"), 3)
        self.push(server, path,
                  env={"PYROSCOPE_TENANT_ID": "team", "PYROSCOPE_BASIC_AUTH_USER": "me",
                                     "PYROSCOPE_BASIC_AUTH_PASSWORD": "made up"})
        for metric, function in (("cpu", "hold_table"), ("wall", "want_table")):
            self.assertAlmostEqual(server.total(metric, function) / 1e3,
                                   weight(self.folded(path, "--metric", metric),
                                          function), delta=50)
        for profile in server.profiles:
            self.assertEqual(profile.query["name"], "app{env=a b}")
            self.assertEqual(profile.headers["X-Scope-OrgID"], "team")
            self.assertEqual(profile.headers["Authorization"],
                             "Basic " + base64.b64encode(b"me:made up").decode())

    def test_arguments_are_never_pushed(self):
        server, command = self.serve(), ["sh", "-c", "sleep 0.1; :", "--password=made-up"]
        path, _ = self.record(*command)
        self.assertIn("made-up", str(self.report(path, "--view", "processes")["rows"]))
        self.push(server, path)
        from_file = len(server.profiles)
        self.push_live(server, *command)
        self.assertTrue(0 < from_file < len(server.profiles))
        for profile in server.profiles:
            self.assertNotIn(b"made-up", profile.content + f"{profile.query}{profile.headers}".encode())

    def test_a_large_profile_is_split_and_a_deep_stack_is_cut(self):
        server = self.serve()
        deep = ";".join(f"level{depth}" for depth in range(1500))
        wide = "".join(f"main;a{i // 150};b{i % 150} 2\n" for i in range(20000))
        self.push(server, self.folded_file(f"{deep} 7\n{wide}"))
        self.assertGreater(len(server.profiles), 1)
        type = server.profiles[0].type
        self.assertEqual(server.total(type) * 7, server.total(type, "level1499") * 40007)

    def test_it_backs_off_on_429_and_5xx(self):
        server = self.serve(faults=[429, 503])
        self.push(server, self.folded_file())
        first, second, third = server.arrivals
        self.assertGreater(second - first, 0.25)
        self.assertGreater(third - second, 0.5)
        self.assertEqual(len(server.profiles), 1)

    def test_a_profile_outlasts_storage_that_is_down(self):
        server = self.serve(faults=[422, 422])
        self.push(server, self.folded_file())
        self.assertEqual(len(server.profiles), 1)

    def test_a_profile_that_may_be_bad_holds_up_no_other(self):
        server = self.serve(faults=[422])
        self.push(server, SOURCE / "tests/fixtures/version-1/game.dwell", "--now")
        self.assertEqual([profile.type for profile in server.profiles], ["wall", "cpu"])

    def test_odd_names_of_events_and_threads_are_taken(self):
        server = self.serve()
        path = self.fresh_path(".txt")
        path.write_bytes(b"caf\xc3 1/1 [000] 5.0001: 7 page-faults: \n\t401100 m\xffain+0x8 (/a)\n\n")
        self.push(server, path, "--metric", "page-faults")
        self.assertEqual(server.total("page_faults"), 7)

    def test_a_refusal_is_final_and_is_quoted(self):
        server = self.serve(faults=[400])
        done = self.push(server, self.folded_file(), status=2)
        self.assertIn("400: as the test asked", done.stderr)
        self.assertEqual(len(server.arrivals), 1)

    def test_certificates_are_verified(self):
        self.need("openssl")
        key, certificate = self.fresh_path(".key"), self.fresh_path(".pem")
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
                        "/CN=test",
                        "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key,
                        "-out", certificate], check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        server = self.serve(tls=tls)
        self.assertIn("certificate", self.push(server, self.folded_file(), status=2).stderr)
        self.assertEqual(server.arrivals, [])
        self.push(server, self.folded_file(), env={"SSL_CERT_FILE": str(certificate)})
        self.assertEqual(len(server.profiles), 1)

    def test_there_is_no_default_server(self):
        self.assertIn("--url",
                      self.dwell("push", "--name", "app", self.folded_file(), status=2).stderr)
        self.assertIn("--push", self.dwell("record", "--every", 1, "--", "true", status=125).stderr)

    def test_periods_add_up_to_the_run_although_the_server_failed_at_first(self):
        server = self.serve(faults=[503])
        _, done = self.push_live(server, self.compile("workloads/waits.c"), 60)
        self.assertIn("the server takes profiles again", done.stderr)
        self.assertNotIn("not delivered", done.stderr)
        starts = [profile.query["from"] for profile in server.profiles if profile.type == "cpu"]
        self.assertGreaterEqual(len(set(starts)), 2)
        self.assertAlmostEqual(server.total("cpu", "hold_table") / 1.2e9, 1, delta=0.35)
        self.assertAlmostEqual(
            server.total("wall",
                         "want_table") / 1e3 / truths(done.stdout)["want_table"], 1, delta=0.35)

    def test_a_server_that_stays_down_does_not_touch_the_program(self):
        server = self.serve(faults=[500] * 100)
        done = self.dwell("record", "-o", self.fresh_path(), "--push", server.url, "--name", "app",
                          "--", "sh", "-c", "sleep 0.2; exit 3", status=3, env=DIRECT)
        self.assertIn("were not delivered", done.stderr)
        self.assertLess(len(server.arrivals), 7)


main()
