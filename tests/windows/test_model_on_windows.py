"""The model check, over a local port with a key. The server is a stand-in: parts/llama_server.c."""

import pytest
import windows_parts as parts


@pytest.fixture
def launch(pc):
    built = parts.compiled("llama-server.exe", "llama_server.c", "-lws2_32")
    server = pc.install(built, "app/llama-server.exe")
    model = pc.folder / "my modèl.gguf"
    model.write_bytes(b"GGUF")

    def run(devices, *options):
        command = "run", *options, "--", server, "-m", model
        result = pc.gpuvet(*command, env={"STANDIN_DEVICES": devices})
        assert result.status == 0, result
        assert pc.processes_end("--host")
        return result

    return run


def test_the_bad_card_is_named(launch):
    result = launch("Wrong,Good")
    assert result.out == "Odd1 -\n", result.err
    assert "skipping Wrong" in result.err
    assert "my modèl.gguf answers correctly" in result.err


def test_an_abort_is_cured(launch):
    result = launch("Flaky")
    assert result.out == "Odd0 off\n", result.err
    assert "with flash attention off" in result.err


def test_a_server_that_hangs_is_ended(launch):
    result = launch("Stuck", "--timeout", "2")
    assert result.out == "none -\n", result.err
    assert "hung" in result.err
