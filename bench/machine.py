"""The hardware and the versions that a figure belongs to."""

import os
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil
import pynvml


@dataclass(frozen=True)
class Machine:
    cpu: str
    cores: int
    threads: int
    gpu: str

    def __str__(self) -> str:
        cpu = f"{self.cpu} ({self.cores} cores, {self.threads} threads)"
        return f"{self.gpu} with {cpu}" if self.gpu else cpu


@cache
def nvidia_gpu() -> Any:
    try:
        pynvml.nvmlInit()
        return pynvml.nvmlDeviceGetHandleByIndex(0)
    except pynvml.NVMLError:
        return None


def gpu_memory_used() -> int:
    return int(pynvml.nvmlDeviceGetMemoryInfo(nvidia_gpu()).used) if nvidia_gpu() else 0


def gpu_memory_free() -> int:
    return int(pynvml.nvmlDeviceGetMemoryInfo(nvidia_gpu()).free) if nvidia_gpu() else 0


def this_machine() -> Machine:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    threads = len(os.sched_getaffinity(0))
    return Machine(
        cpu=model[1] if model else platform.machine(),
        cores=min(psutil.cpu_count(logical=False) or threads, threads),
        threads=threads,
        gpu=pynvml.nvmlDeviceGetName(nvidia_gpu()) if nvidia_gpu() else "",
    )


def versions(build: Path) -> dict[str, str]:
    found = {
        package.name.lower().replace("_", "-"): package.version
        for package in metadata.distributions()
        if package.name.lower().startswith(("vapoursynth", "vsavd"))
    }
    if nvidia_gpu():
        found["NVIDIA driver"] = pynvml.nvmlSystemGetDriverVersion()
    for program, flag in ((build / "unfleck", "--version"), (Path("ffmpeg"), "-version")):
        if shutil.which(program):
            banner = subprocess.run([program, flag], capture_output=True, text=True, check=False)
            found[program.name] = "".join(re.findall(r"\d+\.[\d.]+", banner.stdout)[:1])
    return found
