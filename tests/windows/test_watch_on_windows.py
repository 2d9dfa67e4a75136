"""`gpuvet run --watch` and `--restart`, as far as Wine shows them."""

GOOD = "name=Good,pci=0000:03:00.0"
WORN = "name=Worn,pci=0000:01:00.0,trap=fail-fast/op:MUL_MAT/file:worn/says:unknown error"


def test_streams_the_exit_code_and_the_end_pass_through(pc):
    watched = "run", "--quiet", "--watch", "--"
    (pc.folder / "talk.cmd").write_text("@echo out\n@echo error>&2\n", newline="\r\n")

    assert pc.gpuvet(*watched, "talk.cmd") == (0, "out\n", "error\n")
    assert pc.full_status(pc.exe, *watched, pc.tool, "exit", "c0000409") == 0xC0000409
    assert pc.run(pc.tool, "kill", pc.exe, *watched, pc.tool, "sleep").status == 0
    assert pc.processes_end("sleep")


def test_a_death_is_blamed_and_the_program_restarted(pc):
    program = pc.ggml_program()
    pc.plugin(program, "hip", WORN, GOOD)
    pc.env["GPUVET_QUICK"] = "yes"
    assert pc.gpuvet("run", "--", program).status == 0
    (program.parent / "worn").touch()

    result = pc.gpuvet("run", "--restart", "--", program)

    assert (result.status, result.out) == (0, "computed on Good\nfinished\n"), result.err
    assert "on Worn (hip, pci-0000:01:00.0): ROCm error: unknown error" in result.err
    assert "the pipe on standard input cannot be read twice" in result.err
    assert [death["name"] for death in pc.scan("--for", program)["deaths"]] == ["Worn"]


def test_a_restart_reads_a_file_again(pc):
    program = pc.ggml_program()
    pc.plugin(program, "hip", GOOD)
    pc.env["GPUVET_QUICK"] = "yes"
    scripts = {
        "input": "question",
        "die.cmd": "@set /p line=\n@echo %line%\n@if exist died exit /b 0\n@echo x>died\n"
        "@echo ROCm error: lost>&2\n@exit /b 3",
        "feed.cmd": "@%* <input",
    }
    for name, text in scripts.items():
        (pc.folder / name).write_text(f"{text}\n", newline="\r\n")
    command = pc.exe, "run", "--restart", "--for", program, "--", "die.cmd"

    result = pc.gpuvet("run", "--quiet", "--", "feed.cmd", *command)

    assert result.out == "question\n" * 2 and "read twice" not in result.err, result.err


def test_last_words_are_read_from_a_console(pc):
    program = pc.ggml_program()
    pc.plugin(program, "hip", GOOD)
    (pc.folder / "die.cmd").write_text("@echo ROCm error: lost>&2\n@exit /b 3\n", newline="\r\n")
    command = pc.exe, "run", "--quick", "--watch", "--for", program, "--", "die.cmd"

    assert pc.run(pc.tool, "console", "screen", *command).status == 3

    assert pc.scan("--quick", "--for", program)["deaths"][0]["evidence"] == "ROCm error: lost"
