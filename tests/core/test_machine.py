"""A container's limits, as each version of control groups shows them."""

import os

import pytest

from narxis.core.machine import cores, memory_bytes

LIMIT = 300_000_000
VERSION_1 = {
    "cpu/cpu.cfs_quota_us": 250_000,
    "cpu/cpu.cfs_period_us": 100_000,
    "memory/memory.limit_in_bytes": LIMIT,
}
LIMITED = {
    "version 2": ("0::/", {"cpu.max": "250000 100000", "memory.max": LIMIT}),
    "version 2, set on a group above": (
        "0::/pod/box",
        {
            "pod/cpu.max": "300000 100000",
            "pod/memory.max": LIMIT,
            "pod/box/cpu.max": "max 100000",
            "pod/box/memory.max": "max",
        },
    ),
    "version 1": ("4:memory:/docker/1f\n3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n0::/", VERSION_1),
}
UNLIMITED = {
    "version 2": ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}),
    "version 1": (
        "4:memory:/\n2:cpu:/",
        VERSION_1 | {"cpu/cpu.cfs_quota_us": -1, "memory/memory.limit_in_bytes": 2**63 - 4096},
    ),
}


@pytest.fixture
def limits_under(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)

    def limits(groups, files):
        written = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
        for name, text in (written | {"proc/self/cgroup": groups}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        return cores(tmp_path), memory_bytes(tmp_path)

    return limits


@pytest.mark.parametrize("name", LIMITED)
def test_a_container_counts_only_its_own_cores_and_memory(limits_under, name):
    assert limits_under(*LIMITED[name]) == (3, LIMIT)


@pytest.mark.parametrize("name", UNLIMITED)
def test_with_no_limit_the_machine_counts(limits_under, tmp_path, name):
    assert limits_under(*UNLIMITED[name]) == (64, memory_bytes(tmp_path / "no control groups"))
