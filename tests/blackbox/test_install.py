"""`make install`, into a folder of the test's own, and the units that it lays out."""

import subprocess

import pytest
from rig import BUILD, ROOT, SANITIZED


def install(folder, *variables):
    """With `-o all`, make takes the programs as they are, whatever flags built them."""
    cuda = int((BUILD / "libdoad-cuda.so").exists())
    goal = ["-o", "all", "install", f"BUILD={BUILD}", f"CUDA={cuda}", f"DESTDIR={folder}"]
    subprocess.run(["make", "-s", "-C", ROOT, *goal, *variables], check=True)


def test_the_unit_starts_the_installed_program_on_the_installed_config(tmp_path):
    root = tmp_path / "with space"
    install(root, "PREFIX=/opt/df")
    unit = (root / "opt/df/lib/systemd/system/doad.service").read_text()
    assert "\nExecStart=/opt/df/bin/doad -c /opt/df/etc/doad/doad.json\n" in unit

    prefix = root / "opt/df"
    check = [prefix / "bin/doad", "-c", prefix / "etc/doad/doad.json", "--check"]
    subprocess.run(check, check=True, capture_output=True)
    assert (prefix / "bin/doactl").exists()
    assert (prefix / "lib/doad/libdoad-cuda.so").exists() == (BUILD / "libdoad-cuda.so").exists()


@pytest.mark.skipif(SANITIZED, reason="the library would need the sanitizer's flags")
def test_a_program_builds_on_the_installed_library(tmp_path):
    install("", f"PREFIX={tmp_path}")
    script = """export PKG_CONFIG_PATH=lib/pkgconfig LD_LIBRARY_PATH=lib
        cc -std=c99 -pedantic -Werror -fsyntax-only include/doad.h
        cc "$0" $(pkg-config --cflags --libs doad) -lm && ./a.out"""
    command = ["sh", "-ec", script, ROOT / "examples/estimate.c"]
    assert "25.0 degrees" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_installing_again_keeps_the_config(tmp_path):
    install(tmp_path, "PREFIX=/usr")
    config = tmp_path / "etc/doad/doad.json"
    assert config.read_text() == (ROOT / "config/doad.json").read_text()
    config.write_text("edited")
    install(tmp_path, "PREFIX=/usr")
    assert config.read_text() == "edited"


def test_the_template_differs_only_in_its_names():
    single = (ROOT / "systemd/doad.service").read_text()
    template = (ROOT / "systemd/doad@.service").read_text()
    assert template.replace(" (%i)", "").replace("-%i", "").replace("%i", "doad") == single
