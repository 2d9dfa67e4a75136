#!/usr/bin/env python3
"""Write a tiny random-weight GGUF v3 "llama" model. Standard library only.

Usage: make_tiny_gguf.py OUT.gguf [--embd 256] [--layers 4] [--ff 512] [--head 64]
                                  [--experts 0] [--seed 1]

The weights are F32 and depend only on the arguments. The vocabulary is three
control tokens, 256 byte tokens and a few printable pieces. The output rows of
the control and byte tokens are zero, so greedy decoding (--temp 0) prints plain
ASCII and never stops early; compare that text between devices. Quantize with
`llama-quantize OUT.gguf OUT-q4.gguf q4_0`.
"""

import argparse
import random
import struct

U32, I32, F32, STRING, ARRAY = 4, 5, 6, 8, 9
NORMAL, UNKNOWN, CONTROL, BYTE = 1, 2, 3, 6
ALIGN = 32


def encode(kind, value):
    if kind == STRING:
        raw = value.encode()
        return struct.pack("<Q", len(raw)) + raw
    if kind == ARRAY:
        item_kind, items = value
        head = struct.pack("<IQ", item_kind, len(items))
        return head + b"".join(encode(item_kind, item) for item in items)
    return struct.pack({U32: "<I", I32: "<i", F32: "<f"}[kind], value)


def padded(data):
    return data + bytes(-len(data) % ALIGN)


def vocabulary():
    tokens = [("<unk>", UNKNOWN), ("<s>", CONTROL), ("</s>", CONTROL)]
    tokens += [(f"<0x{i:02X}>", BYTE) for i in range(256)]
    letters = "abcdefghijklmnopqrstuvwxyz"
    pieces = "\u2581" + letters + letters.upper() + "01234567"
    return tokens + [(piece, NORMAL) for piece in pieces]


def metadata(args, tokens):
    heads = args.embd // args.head
    experts = [("llama.expert_count", U32, args.experts), ("llama.expert_used_count", U32, 2)]
    return [
        ("general.architecture", STRING, "llama"),
        ("general.name", STRING, "tiny-random"),
        ("llama.context_length", U32, 512),
        ("llama.embedding_length", U32, args.embd),
        ("llama.block_count", U32, args.layers),
        ("llama.feed_forward_length", U32, args.ff),
        ("llama.attention.head_count", U32, heads),
        ("llama.attention.head_count_kv", U32, heads),
        ("llama.attention.layer_norm_rms_epsilon", F32, 1e-5),
        ("llama.rope.dimension_count", U32, args.head),
        *(experts if args.experts else []),
        ("tokenizer.ggml.model", STRING, "llama"),
        ("tokenizer.ggml.tokens", ARRAY, (STRING, [t for t, _ in tokens])),
        ("tokenizer.ggml.scores", ARRAY, (F32, [0.0] * len(tokens))),
        ("tokenizer.ggml.token_type", ARRAY, (I32, [k for _, k in tokens])),
        ("tokenizer.ggml.unknown_token_id", U32, 0),
        ("tokenizer.ggml.bos_token_id", U32, 1),
        ("tokenizer.ggml.eos_token_id", U32, 2),
    ]


def tensors(args, tokens):
    """Yield (name, shape, values); shapes are innermost dimension first."""
    rng = random.Random(args.seed)
    embd, ff = args.embd, args.ff

    def matrix(name, cols, rows, zero_rows=0):
        bound = (3 / cols) ** 0.5
        values = [0.0] * (cols * zero_rows)
        values += [rng.uniform(-bound, bound) for _ in range(cols * (rows - zero_rows))]
        return name + ".weight", (cols, rows), values

    def norm(name):
        return name + ".weight", (embd,), [1.0] * embd

    yield matrix("token_embd", embd, len(tokens))
    yield norm("output_norm")
    yield matrix("output", embd, len(tokens), sum(k != NORMAL for _, k in tokens))
    for layer in range(args.layers):
        block = f"blk.{layer}."
        yield norm(block + "attn_norm")
        for part in ("attn_q", "attn_k", "attn_v", "attn_output"):
            yield matrix(block + part, embd, embd)
        yield norm(block + "ffn_norm")
        if args.experts:
            yield matrix(block + "ffn_gate_inp", embd, args.experts)
        for part, cols, rows in ("gate", embd, ff), ("up", embd, ff), ("down", ff, embd):
            if args.experts:
                name, _, values = matrix(f"{block}ffn_{part}_exps", cols, rows * args.experts)
                yield name, (cols, rows, args.experts), values
            else:
                yield matrix(f"{block}ffn_{part}", cols, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out")
    defaults = {"embd": 256, "layers": 4, "ff": 512, "head": 64, "experts": 0, "seed": 1}
    for name, default in defaults.items():
        parser.add_argument("--" + name, type=int, default=default)
    args = parser.parse_args()
    if args.embd <= 0 or args.embd % args.head:
        parser.error(f"--embd must be a positive multiple of {args.head}")

    tokens = vocabulary()
    pairs = metadata(args, tokens)
    index, data = [], bytearray()
    for name, shape, values in tensors(args, tokens):
        layout = f"<I{len(shape)}QIQ"  # rank, shape, type (0 is F32), offset
        index.append(encode(STRING, name) + struct.pack(layout, len(shape), *shape, 0, len(data)))
        data += padded(struct.pack(f"<{len(values)}f", *values))

    header = b"GGUF" + struct.pack("<IQQ", 3, len(index), len(pairs))
    for key, kind, value in pairs:
        header += encode(STRING, key) + encode(U32, kind) + encode(kind, value)
    with open(args.out, "wb") as out:
        out.write(padded(header + b"".join(index)) + data)


if __name__ == "__main__":
    main()
