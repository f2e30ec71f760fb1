"""Write short replies with a small chat model on CTranslate2."""

import json
from typing import Any

from socialcue.media.cutter import cores
from socialcue.nets.weights import loading, once, weights

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

_FILES = ("config.json", "tokenizer*.json", "model*.safetensors", "model.bin", "vocabulary.*")
_FEWEST_TOKENS = 3
"""Writing stops at the end of a sentence, but not after a mere "Oh!"."""


@once
def chat(system: str, message: str, opening: str, max_tokens: int, model: str) -> str:
    """Return the first sentence of the likeliest reply that begins with `opening`, without that opening."""
    generator, tokenizer, template, end_token = load_language_model(model)
    messages = [{"role": "system", "content": system}, {"role": "user", "content": message}]
    prompt = template.render(messages=messages, add_generation_prompt=True) + opening
    told = tokenizer.encode(message, add_special_tokens=False).tokens
    (result,) = generator.generate_batch(
        [tokenizer.encode(prompt, add_special_tokens=False).tokens],
        max_length=max_tokens,
        min_length=min(_FEWEST_TOKENS, max_tokens),
        end_token=[end_token, ".", "?", "!"],
        return_end_token=True,
        repetition_penalty=1.2,
        # Left to itself, a small model often says the message back.
        suppress_sequences=[told[first : first + 3] for first in range(len(told) - 2)],
        include_prompt_in_result=False,
    )
    return str(tokenizer.decode(result.sequences_ids[0]))


@once
def load_language_model(name: str) -> tuple[Any, Any, Any, str]:
    from ctranslate2 import Generator
    from jinja2.sandbox import SandboxedEnvironment
    from tokenizers import Tokenizer

    from socialcue.nets import convert

    folder = weights(name, _FILES, convert.llama)
    needs = "It needs tokenizer.json, and tokenizer_config.json with a chat template."
    with loading(folder, "a language model", needs):
        config = json.loads((folder / "tokenizer_config.json").read_bytes())
        marks = {key: value for key, value in config.items() if key.endswith("_token") and value}
        template = SandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(
            config["chat_template"], marks
        )
        generator = Generator(str(folder), compute_type="int8", inter_threads=cores(), intra_threads=1)
        return generator, Tokenizer.from_file(str(folder / "tokenizer.json")), template, marks["eos_token"]
