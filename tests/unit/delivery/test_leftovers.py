import socket

import pytest

from ansible_collections.hami.gpu.plugins.module_utils import leftovers

OURS = (
    "lib/containers/0f0e0d0c-1111-2222-3333-444455556666_main/region",
    "lib/shims/0123456789abcdef.so",
    "plugins/nvidia-mig-1g.5gb.sock",
    "cdi/k8s.device-plugin.nvidia.com-gpu.json",
)


@pytest.fixture
def agent(tmp_path, monkeypatch):
    monkeypatch.setattr(leftovers, "CDI_FOLDER", tmp_path / "cdi")
    monkeypatch.setattr(leftovers, "SIMULATOR_MOUNT", tmp_path / "hami/simulator")
    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    create(tmp_path, *OURS, "plugins/kubelet.sock", "cdi/nvidia.yaml")
    return {"lib_path": "lib", "plugin_path": "plugins"}


def create(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def files(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir())


def test_ours_go_with_their_empty_folders(agent, tmp_path):
    create(tmp_path, "hami/simulator/abc/usr/bin/nvidia-smi")
    assert leftovers.remove_leftovers(agent)
    assert files(tmp_path) == ["cdi/nvidia.yaml", "plugins/kubelet.sock"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cdi", "plugins"]
    assert leftovers.remove_leftovers(agent) == []


def test_other_files_in_the_same_folders_stay(agent, tmp_path):
    others = ["lib/containers/storage/db", "lib/libvgpu.so", "lib/shims/python", "precious/file"]
    create(tmp_path, *others)
    (tmp_path / "lib/containers/0f0e0d0c_link").symlink_to(tmp_path / "precious")
    leftovers.remove_leftovers(agent)
    assert files(tmp_path) == sorted([*others, "cdi/nvidia.yaml", "plugins/kubelet.sock"])


def test_the_socket_and_spec_of_a_live_plugin_stay(agent, tmp_path):
    with socket.socket(socket.AF_UNIX) as plugin:
        plugin.bind("plugins/nvidia-gpu.sock")
        plugin.listen()
        leftovers.remove_leftovers(agent)
    assert {"plugins/nvidia-gpu.sock", OURS[-1]} <= set(files(tmp_path))
