"""sqlite3_tensor_define_unary, from C programs that are built against the extension."""

import os
import shlex
import subprocess

from support import EXTENSION, ROOT


def build_and_run(source, directory):
    program = directory / "program"
    compiler = shlex.split(f"{os.environ.get('CC', 'cc')} {os.environ.get('CFLAGS', '')}")
    # A sanitizer's runtime is preloaded for Python's sake; the program links its own.
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    subprocess.run(
        [*compiler, f"-I{ROOT / 'include'}", ROOT / source, EXTENSION, "-lsqlite3",
         f"-Wl,-rpath,{EXTENSION.parent}", "-o", program],
        check=True, env=environment,
    )
    return subprocess.run([program], check=True, env=environment, stdout=subprocess.PIPE, text=True)


def test_the_example(tmp_path):
    assert build_and_run("examples/define_unary.c", tmp_path).stdout == "y = [-0.5,0.0,3.0]\n"


def test_the_promises_of_the_header(tmp_path):
    output = build_and_run("test/sql/define_unary_probe.c", tmp_path).stdout
    assert output.splitlines() == [
        "before init: 21, destroyed 1",
        "no name: 21, destroyed 1",
        "no function: 21, destroyed 1",
        "long name: 21, destroyed 1",
        "twice: 0, destroyed 0",
        "0 4.0",
        "0 NULL",
        "0 [[2.0,null],[2.0,0.0]]",
        "0 float32",
        '0 {"shape":[9000000000],"indices":[[7]],"values":[6.0]}',
        "1 unsafe use of tensor_f()",
        "in use: 5, destroyed 1",
        "plus one: 0, destroyed 1",
        "0 [3.0]",
        "0 3.0",
        "1 tensor_f: the absent entries of a sparse tensor would become 1.0; "
        "use tensor_dense first",
        "failing: 0, destroyed 1",
        "25 tensor_f: column index out of range",
        "done: 0, destroyed 1",
        "1 tensor_f: SQL logic error",
        "close: 0, destroyed 1",
    ]
