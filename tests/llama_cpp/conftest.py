from pathlib import Path


def pytest_addoption(parser):
    parser.addoption("--gguf-dir", type=Path, help="the folder of llama.cpp's ggml-vocab-*.gguf")
