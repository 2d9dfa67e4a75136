"""Tests of an installed gpuvet, for any system: python check.py [-v] [Command|Package]

They need only the standard library, and hold whatever accelerators the machine has.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
WORDS = ["", "two words", 'a "quote"', "back\\slash\\", "%PATH% $HOME", "José 文件"]
ECHO = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:] + [input()]))"]


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="gpuvet é "))
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        for name in "GPUVET_CACHE_DIR", "GPUVET_STATE_DIR":
            os.environ[name] = str(self.folder / name)

    def gpuvet(self, *arguments, status=0, stdin=""):
        command = [shutil.which("gpuvet"), *map(str, arguments)]
        options = {"capture_output": True, "encoding": "utf-8", "cwd": self.folder, "timeout": 600}
        done = subprocess.run(command, input=stdin, check=False, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def scan(self, *options):
        return json.loads(self.gpuvet("scan", "--json", *options))


class Command(Case):
    def test_it_is_the_executable_itself(self):
        start = Path(shutil.which("gpuvet")).read_bytes()
        self.assertTrue(start.startswith((b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe")))
        self.assertIn(b"gfx1103-as-gfx1100", start)  # a built-in rule, which no launcher has

    def test_a_child_tries_a_library_and_reports(self):
        suffix = "dll" if sys.platform == "win32" else "so"
        base = {"win32": "ggml-base.dll", "darwin": "libggml-base.dylib"}
        prefix = "" if sys.platform == "win32" else "lib"
        for name in base.get(sys.platform, "libggml-base.so"), f"{prefix}ggml-odd.{suffix}":
            shutil.copy(shutil.which("gpuvet"), self.folder / name)  # it is no ggml
        drivers = self.scan("--ggml", self.folder)["drivers"]
        (odd,) = (driver for driver in drivers if "ggml-odd" in driver["library"])
        self.assertEqual(odd.get("stage"), "load", odd)
        self.assertIn("ggml", odd["detail"])

    def test_a_program_gets_its_arguments_and_streams(self):
        out = self.gpuvet("run", "--", *ECHO, *WORDS, stdin="typed\n")
        self.assertEqual(json.loads(out), [*WORDS, "typed"])

    def test_the_exit_status_is_the_programs(self):
        self.gpuvet("run", "--", sys.executable, "-c", "raise SystemExit(42)", status=42)
        self.gpuvet("run", "--", "no-such-program", status=127)

    def test_a_record_gives_the_choice_that_was_made(self):
        self.gpuvet("record", "here.json")
        plans = self.scan(), self.scan("--replay", "here.json")
        live, replayed = ([(d["name"], d["selected"]) for d in plan["devices"]] for plan in plans)
        self.assertEqual(live, replayed)

    def test_saved_surveys_give_their_plans(self):
        for line in (TESTS / "records/saved-plans.jsonl").read_text().splitlines():
            saved = json.loads(line)
            (self.folder / "saved.json").write_text(json.dumps(saved["record"]))
            with self.subTest(saved["name"]):
                devices = self.scan("--replay", "saved.json", *saved["options"])["devices"]
                self.assertEqual(
                    [[d["id"], *(route["selected"] for route in d["routes"])] for d in devices],
                    [[d[0], *(route[2] for route in d[2:])] for d in saved["plan"]["devices"]],
                )


class Package(Case):
    def test_it_sees_what_the_command_sees(self):
        import gpuvet

        self.assertEqual(self.gpuvet("--version"), f"gpuvet {gpuvet.__version__}\n")
        ids = [device["id"] for device in self.scan()["devices"]]
        self.assertEqual([device.id for device in gpuvet.scan().devices], ids)
        self.assertRaisesRegex(gpuvet.BadRequest, "vulkan", gpuvet.scan, api="vulcan")

    def test_a_plan_starts_its_command(self):
        import gpuvet

        plan = gpuvet.plan([*ECHO, *WORDS])
        out = subprocess.check_output(plan.command, env=plan.env, input=b"typed\n")
        self.assertEqual(json.loads(out), [*WORDS, "typed"])

    def test_apply_does_what_run_does(self):
        show = "import os; print(sorted(i for i in os.environ.items() if 'VISIBLE' in i[0]))"
        code = f"import gpuvet; assert gpuvet.apply(compute='cpu').report['version']; {show}"
        applied = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=self.folder)
        started = self.gpuvet("run", "--compute", "cpu", "--", sys.executable, "-c", show)
        self.assertEqual(applied, started)


if __name__ == "__main__":
    unittest.main()
