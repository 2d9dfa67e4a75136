/* ggml's RPC server, which comes with llama.cpp. Unless it is told, it serves every GPU. */
#include "program/ggml.h"

static const struct option_row options[] = {
    {MEANS_DEVICES, "--device", "-d", .adds_up = true},
    {MEANS_PRINTING, "--help", .short_flag = "-h"},
    {0},
};

static bool recognises(const struct traits *traits)
{
    const char *name = gv_base_name(traits->path);
    return gv_matches(name, "ggml-rpc-server*") || (gv_contains_any_case(name, "rpc-server") &&
                                                    gv_list_has(traits->libraries, "ggml-base"));
}

const struct family gv_rpc_server_family = {.name = "rpc-server",
                                            .tools = WORDS("ggml-rpc-server"),
                                            .recognises = recognises,
                                            .engine_folders = gv_own_folder,
                                            .options = options};
