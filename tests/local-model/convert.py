"""Convert a SmolLM2 model from Hugging Face to an F16 GGUF: convert.py MODEL OUTPUT."""

import json
import struct
import sys
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

Json = dict[str, Any]


def load(model: str, name: str) -> Any:
    with open(hf_hub_download(model, name), encoding="utf-8") as file:
        return json.load(file)


def add_shape(writer: Any, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(float(config["rope_theta"]))
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def add_tokenizer(writer: Any, config: Json, tokenizer: Json) -> None:
    added = tokenizer["added_tokens"]
    ids = {**tokenizer["model"]["vocab"], **{token["content"]: token["id"] for token in added}}
    if sorted(ids.values()) != list(range(config["vocab_size"])):
        sys.exit("the vocabulary has gaps")
    tokens = sorted(ids, key=lambda token: ids[token])
    special = {token["content"] for token in added if token["special"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if token in special else kinds.NORMAL for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_tensors(writer: Any, config: Json, path: str) -> None:
    # A safetensors file is a length, a JSON index, then the raw tensors.
    raw = np.memmap(path, dtype=np.uint8, mode="r")
    base = 8 + struct.unpack("<Q", raw[:8].tobytes())[0]
    index = json.loads(raw[8:base].tobytes())
    index.pop("__metadata__", None)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, entry in sorted(index.items()):
        if entry["dtype"] != "BF16":
            sys.exit(f"{name}: expected BF16, found {entry['dtype']}")
        start, end = entry["data_offsets"]
        bits = raw[base + start : base + end].view(np.uint16).astype(np.uint32) << 16
        tensor = bits.view(np.float32).reshape(entry["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # The checkpoint stores a head's rotary pairs as two halves; llama.cpp interleaves them.
            heads = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
            tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        stored = tensor if tensor.ndim == 1 else tensor.astype(np.float16)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored)


def main(model: str, output: str) -> None:
    config, tokenizer = load(model, "config.json"), load(model, "tokenizer.json")
    # Any other family would convert without complaint, and then tokenize wrongly.
    splitters = [part["type"] for part in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])]
    if config.get("model_type") != "llama" or config.get("rope_scaling") or splitters != ["Digits", "ByteLevel"]:
        sys.exit(f"{model}: only the SmolLM2 family is supported")

    writer = gguf.GGUFWriter(output, "llama")
    writer.add_name(model)
    add_shape(writer, config)
    add_tokenizer(writer, config, tokenizer)
    writer.add_chat_template(load(model, "tokenizer_config.json")["chat_template"])
    add_tensors(writer, config, hf_hub_download(model, "model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
