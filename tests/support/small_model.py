"""llama.cpp's server on loopback, with a small instruction-tuned model from Hugging Face."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import requests

from app.adapters import programs
from app.demo.network import free_port
from app.server.process import Process

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONVERTER_NEEDS = ["gguf==0.19.0", "huggingface_hub==2.8.0"]  # not in the requirements, since one long trial uses them


@contextmanager
def small_model(folder):
    weights, port = folder / "model.gguf", free_port()
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    python = folder / "venv/bin/python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", *CONVERTER_NEEDS], check=True)
    subprocess.run([python, "-P", Path(__file__).with_name("to_gguf.py"), MODEL, weights], check=True)

    flags = ["--model", weights, "--host", "127.0.0.1", "--port", str(port), "--threads", "1", "--ctx-size", "2048"]
    server = Process("llama-server", [programs.find("llama-server"), *flags], log=folder / "llama.log")
    url = f"http://127.0.0.1:{port}"
    server.start()
    try:
        server.wait_until(lambda: requests.get(f"{url}/health", timeout=5).ok)
        yield SimpleNamespace(url=url)
    finally:
        server.stop()
