"""Makes HuggingFaceTB/SmolLM2-135M-Instruct answer in JSON that fits a schema.

Needs `pip install torch transformers`. The model, 270 MB, is downloaded on the first run.
"""

import json

import glrmask
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.convert_slow_tokenizer import bytes_to_unicode

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "Describe the city of Paris as JSON: its name, country, population and three landmarks."
SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "maxLength": 30},
        "country": {"type": "string", "maxLength": 30},
        "population": {"type": "integer", "minimum": 1, "maximum": 50_000_000},
        "landmarks": {
            "type": "array",
            "items": {"type": "string", "maxLength": 40},
            "minItems": 3,
            "maxItems": 3,
        },
    },
    "required": ["name", "country", "population", "landmarks"],
    "additionalProperties": False,
}


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)

    # A byte-level tokenizer writes each byte as a printable character. Special tokens are not text.
    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
    spellings = {
        token: bytes(byte_of[character] for character in text)
        for text, token in tokenizer.get_vocab().items()
        if token not in tokenizer.added_tokens_decoder
    }
    vocab = glrmask.Vocab.from_id_to_bytes(spellings)
    state = glrmask.Grammar.from_json_schema(SCHEMA).compile(vocab).start()

    chat = [{"role": "user", "content": PROMPT}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    new_tokens, cache, text = prompt["input_ids"], None, b""
    while not state.is_accepting():
        with torch.no_grad():
            output = model(new_tokens, past_key_values=cache)
        logits = output.logits[0, -1]
        allowed = torch.from_numpy(state.mask(len(logits)))
        token = int(logits.masked_fill(~allowed, -torch.inf).argmax())
        state.commit_token(token)
        new_tokens, cache = torch.tensor([[token]]), output.past_key_values
        text += spellings[token]
    print(json.dumps(json.loads(text), indent=2))


if __name__ == "__main__":
    main()
