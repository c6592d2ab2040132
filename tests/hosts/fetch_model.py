"""Downloads a model's weights and tokenizer, to a folder or the cache, and prints where."""

import sys

from huggingface_hub import snapshot_download

name, folder = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else None
files = ["*.json", "*.safetensors", "*.txt"]
print(snapshot_download(name, local_dir=folder, allow_patterns=files))
