"""Element positions from CSV files, as surveys and spreadsheets save them."""

import numpy as np
import pytest
from rig import parse_json, run, write_config

POSITIONS_M = [[0, -0.75, 0], [0.0125, 0.25, 0], [1.5, 2, 0]]
ROWS = "0,-0.75,0\n0.0125,0.25,0\n1.5,2,0\n"


def check(folder, text, key="positions_m"):
    (folder / "survey.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    array = {"frequency_hz": 1e8, "geometry": {"type": "custom", key: "survey.csv"}}
    return run("doad", "-c", write_config(folder / "doad.json", array), "--check")


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "x,y,z\n(m),cm,m\n0,-75,0\n0.0125,25,0\n1.5,200,0",
        "\ufeffx,y,z\r\n" + ROWS.replace("\n", ",,\r\n,,\r\n"),
        "Survey of the mast\r" + ROWS.replace("\n", "\r"),
        "# x y z\n" + ROWS.replace(",", "  ") + "# the end",
        "sep=;\nMast 2;;\n\nX;Y;Z\n" + ROWS.replace(",", ";").replace(".", ","),
        "#\tEasting (mm)\tNorthing (mm)\n1\t0\t\u2212750\n2\t12.5\t250\n3\t1500\t2000",
        'y_cm,"a, note",x_m,z,sigma x\n-75,"two\nlines",0,0,9\n25,"3"" up",0.0125,0\n200,,"1.5",0',
    ],
)
def test_each_way_of_saving_gives_the_same_positions(tmp_path, text):
    result = check(tmp_path, text)
    assert result.returncode == 0, result.stderr
    (array,) = parse_json(result.stdout)["arrays"]
    assert np.allclose(array["geometry"]["positions_m"], POSITIONS_M, rtol=1e-14, atol=0)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "needs a header"),
        ("1,0,0,0\n2,0,1,0\n", "needs a header"),
        ("lat,lon,alt\n" + ROWS, 'line 1: "lat" begins neither'),
        ("O,1,0\n" + ROWS, 'line 1: "O" begins neither'),
        ("#DIV/0!,1,0\n" + ROWS, "may begin an element or a comment"),
        ("id,x,y\n1,0,0\n2,0,1\nTotal,0,1\n", 'line 4: "Total" is no element'),
        ("x,y,depth\n" + ROWS, '"depth" names none'),
        ("x,y,z (furlongs)\n" + ROWS, '"z (furlongs)" names none'),
        ("x,y,x_m\n" + ROWS, "name the same axis"),
        ("x_wavelengths,y,z\n" + ROWS, "not in the unit"),
        ("x,y,z\r\n0,0,0\r\n1,n/a,0\r\n", 'line 3: y is "n/a"'),
        ("x,y,z\n0,0,0\n0,5,1,0\n", "line 3: has 4 cells"),
        ("x;y;z\n1.500;0,5;0\n", "differ in their decimal mark"),
        ('x,y,z\n0,0,0\n"1,500",0,0\n', "decimals or thousands"),
        ("x,y,z\n0,0,0\n", "2 to 1024 entries"),
        ("x,y,z\n" + ROWS * 342, "the limit is 1024"),
        (ROWS.encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, text, cause):
    result = check(tmp_path, text)
    assert result.returncode == 2 and "geometry.positions_m: " in result.stderr
    assert cause in result.stderr
