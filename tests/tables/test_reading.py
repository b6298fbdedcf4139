"""Files as people save them give the right values, or an error that names the cause."""

import bz2
import csv
import gzip
import io
import lzma
import subprocess
import sys
import zipfile
from datetime import datetime, time, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from sklearn.datasets import dump_svmlight_file

from boosters_eval.errors import BoostersEvalWarning, ConfigError
from boosters_eval.tables import TableOptions, load_table, read_table
from boosters_eval.tables.cells import LIMITS

CLEAN = "city,price,units\nZürich,1234.5,3\nOslo,-2.25,10\nZürich,,7\nSão Paulo,8,12\n"
TABLE = {"city": ["Zürich", "Oslo", "Zürich", "São Paulo"], "price": [1234.5, -2.25, None, 8], "units": [3, 10, 7, 12]}
HEADER, BODY = CLEAN.split("\n", 1)
R_ROWS = '"a" "Zürich" 1234.5 3\n"b" "Oslo" -2.25 10\n"c" "Zürich" NA 7\n"d" "São Paulo" 8 12\n'


def values(frame):
    return {name: [None if pd.isna(value) else value for value in column] for name, column in frame.items()}


def notes(frame):
    return "\n".join(f"{note} {note.detail}" for note in frame.attrs["notes"])


def zipped(**files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "table.dat"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


@pytest.fixture
def column(read):
    def column(cells, separator="\t", **options):
        rows = [("n", "x"), *enumerate(cells)]
        csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
        return values(read(text.getvalue(), **options))["x"]

    return column


FORMS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")},
    "bzip2": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(**{"d/": "", "d/sales.csv": CLEAN, "__MACOSX/d/._sales.csv": "x", "README.txt": "About"}),
    "zipped parquet": zipped(a=pd.DataFrame(TABLE).to_parquet()),
    "json lines": pd.DataFrame(TABLE).to_json(orient="records", lines=True).replace('"price":null,', ""),
    "json": pd.DataFrame(TABLE).to_json(orient="records", indent=2),
    "json with comments": "// sales\n" + pd.DataFrame(TABLE).to_json(orient="records", lines=True) + "# end\n",
    "xls": (Path(__file__).parent / "sales.xls").read_bytes(),
    "footnotes": CLEAN + '\nFootnotes:\n1,"Not a price."\n..,not available\n\nCite us, our office, please\n',
    "padded footnotes": CLEAN + ",,\n" + "".join(f"{n},Prices are without any tax.,\n" for n in range(1, 30)),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "end of file mark": CLEAN + "\x1a",
    "decomposed": CLEAN.replace("ü", "u\u0308", 1),
    "no-break space": CLEAN.replace(" ", "\xa0"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "german": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "french": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1\u202f234"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "padded": CLEAN.replace(",", "  ,  ").replace("Oslo", ' "Oslo"'),
    "aligned": 'city    price units\nZürich 1234.5  3\n Oslo  -2.25 10 \nZürich  NA\t7\n"São Paulo" 8 12\n',
    "from R": '"city" "price" "units"\n"1" Zürich 1234.5 3\n"2" Oslo -2.25 10\n"3" Zürich NA 7\n"4" "São Paulo" 8 12\n',
    "from numpy": '# city price units\nZürich 1234.5 3\nOslo -2.25 10\nZürich nan 7\n"São Paulo" 8 12\n',
    "from pandas": pd.DataFrame(TABLE, index=[4, 0, 9, 2]).to_csv(),
    "question mark": CLEAN.replace(",,", ", ?,"),
    "dash": CLEAN.replace(",,", ",-,"),
    "title": "Sales\n" + CLEAN,
    "title with comma": "Sales, 2024\n\n" + CLEAN,
    "title with commas": "Sales, by city, 2024\n\n" + CLEAN,
    "title with quote": '"Sales" by 5" screen\n' + CLEAN,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "details": "Exported,2024-01-01,\nRows,4,\n" + CLEAN,
    "comments": "# one, two, three\n# four\n" + CLEAN,
    "comment between rows": CLEAN.replace("\nOslo", "\n# checked\nOslo"),
    "many comments": "# note\n" * 40 + CLEAN,
    "groups": "Where,Amounts,\n" + CLEAN,
    "units": f"{HEADER}\n,EUR,pieces\n{BODY}",
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": "\n" + CLEAN.replace("\nOslo", "\n\n  \n,,\nOslo") + ",,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in header": HEADER + ",\n" + BODY,
    "joined files": CLEAN.replace("\nOslo", f"\n\ufeff{HEADER}\nOslo"),
    "total": CLEAN + "Total,1240.25,32\n\nSource: the till\n",
    "markdown": "".join(f"| {line.replace(',', ' | ')} |\n" for line in f"{HEADER}\n---,--:,:-:\n{BODY}".splitlines()),
    "R row names": '"city" "price" "units"\n' + R_ROWS,
    "R with commas": '"city","price","units"\n' + R_ROWS.replace(" ", ",").replace("São,", "São "),
    "R without quotes": "city\tprice\tunits\n"
    + "".join(f"row{i}\t{line}\n" for i, line in enumerate(BODY.replace(",", "\t").splitlines())),
    "footnote": CLEAN + "Source: the till\n",
    "padded footnote": CLEAN + ",,\nSource: the till,,\n",
    "xlsx": workbook(
        Cover=[["Hello"]], Data=[[], [None, "Sales"], [None, *TABLE], *zip([None] * 4, *TABLE.values(), strict=True)]
    ),
    "parquet": pd.DataFrame(TABLE, index=[4, 0, 9, 2]).to_parquet(),
    "parquet with a named index": pd.DataFrame(TABLE).set_index("city").to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(read, form):
    frame = read(FORMS[form])
    assert list(frame) == list(TABLE) and values(frame) == TABLE
    assert [dtype.kind for dtype in frame.dtypes] == ["O", "f", "i"]


@pytest.mark.parametrize("label", ["Total,", "total,", "Subtotal:,", "East Total,", "Total East,", "East,Gesamt"])
def test_totals_within_the_table_are_kept_with_a_warning(read, label):
    with pytest.warns(BoostersEvalWarning, match="look like totals.*line 4 .* line 6 "):
        frame = read(f"area,shop,n\nEast,a,1\nEast,b,2\n{label},3\nWest,c,4\n{label},4\nWest,d,5\n")
    assert list(frame["n"]) == [1, 2, 3, 4, 4, 5]


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("last", ["Average,7,3", "Mean,1,1", "Total,7,3", "Rome,,", "New York,,", "# 5 Main St,,"])
def test_a_last_row_that_may_be_data_is_kept_with_a_warning(read, last, form):
    text = f"city,a,b\nOslo,9,4\nLima,5,2\n{last}\n"
    content = text if form == "csv" else workbook(Data=[line.split(",") for line in text.splitlines()])
    with pytest.warns(BoostersEvalWarning, match="read as data.* 4 "):
        assert list(read(content)["city"]) == ["Oslo", "Lima", last.split(",")[0]]


def test_subtotals_that_their_numbers_prove_are_skipped(read):
    frame = read("area,n\na,1\nb,2\nEast Total,3\nc,4\nd,5\nWest Total,9\nTotal,12\n")
    assert list(frame["area"]) == list("abcd") and "as subtotals: line 4, line 7" in notes(frame)
    assert "Warning" not in notes(frame)


def test_a_first_row_that_may_be_data_is_kept_with_a_warning(read):
    with pytest.warns(BoostersEvalWarning, match="read as data.*line 1 'Rome'"):
        assert len(read("Rome,,\n" + BODY)) == 5


def test_a_summary_that_its_numbers_prove_is_skipped(read):
    rows = "".join(f"c{i};{i},5;{2 * i}\n" for i in range(10))
    frame = read(f"city;a;b\n{rows}Summe;50;90\nAverage;5;9\n")
    assert len(frame) == 10 and "line 12 'Summe;50;90', line 13 'Average;5;9'" in notes(frame)


def test_lines_keep_their_numbers_beyond_the_first_block(read):
    rows = "".join(f"{i},{i}.25,some words that fill the line up\n" for i in range(40_000))
    with pytest.raises(ConfigError, match="line 40005: '1,2,3,4' has 4 cells"):
        read(f'Title\na,b,c\n0,0.5,"two\nlines"\n{rows}1,2,3,4\n')
    frame = read(f"a,b,c\n{rows}007,1.5,Zürich\n".encode("utf-16"))
    assert list(frame.iloc[-1]) == ["007", 1.5, "Zürich"] and frame["b"][:-1].tolist() == list(np.arange(40_000) + 0.25)


def test_arff(read):
    header = (
        "% a comment, with commas\n@RELATION r\n@ATTRIBUTE 'unit price' REAL\n@attribute n\tinteger\n"
        "@attribute city {'São Paulo', Oslo}\n@attribute day date 'yyyy-MM-dd'\n@attribute code {1,2}\n@DATA\n"
    )
    frame = read(header + "1.234,1.5,'São Paulo',2024-01-31,2\n% more\n?,2,?,?,1\n")
    assert values(frame) == {
        "unit price": [1.234, None],
        "n": [1.5, 2],
        "city": ["São Paulo", None],
        "day": [datetime(2024, 1, 31), None],
        "code": [2, 1],
    }
    assert frame["code"].dtype == "category"
    sparse = "@relation r\n@attribute a real\n@attribute y {no,yes}\n@data\n{0 2.5, 1 yes}\n{}\n"
    assert values(read(sparse)) == {"a": [2.5, 0], "y": ["yes", "no"]}


@pytest.mark.parametrize(
    ("declared", "cells", "expected"),
    [
        ('date "MM.dd.yyyy"', ["01.02.2020"], [datetime(2020, 1, 2)]),
        ("DATE 'dd/MM/yy HH:mm'", ["'01/02/20 14:05'", "?"], [datetime(2020, 2, 1, 14, 5), None]),
        ("date \"d MMM yyyy'T'HH:mmZ\"", ["'1 Feb 2020T14:05+0100'"], [datetime(2020, 2, 1, 13, 5)]),
        ("date", ["2020-02-01T14:05:00"], [datetime(2020, 2, 1, 14, 5)]),
        ("{'?',A,NA,null}", ["'?'", "?", "NA", "null"], ["?", None, "NA", "null"]),
        ("real [1,10]", ["1.5", "7.5"], [1.5, 7.5]),
        ("string", ["12", "twelve"], ["12", "twelve"]),
    ],
)
def test_an_arff_header_is_honoured(read, declared, cells, expected):
    rows = "".join(f"{cell},1\n" for cell in cells)
    assert values(read(f"@relation r\n@attribute a {declared}\n@attribute y real\n@data\n{rows}"))["a"] == expected


def test_a_table_of_a_statistics_office(read):
    top = '"Price index 1 2"\n"Frequency: Monthly"\n""\n\n"Geography","Here",,\n'
    top += '"Products","January 2013","February 2013","March 2013"\n,"2002=100",,\n'
    rows = "".join(f'"item {i}","{100 + i}.5","{101 + i}.2","{102 + i}.9"\n' for i in range(15))
    frame = read(f'{top}{rows}\n\n\nFootnotes:\n1,"An index."\n2,"It is new."\n\n"How to cite: the office"\n')
    assert frame.shape == (15, 4) and frame["March 2013"].iloc[-1] == 116.9 and "as footnotes: line 26" in notes(frame)


def test_rows_after_a_blank_one_are_no_footnotes(read):
    assert len(read("id,name,size\n1,Oslo,3\n2,Rome,4\n\n3,New York,\n4,The City of London,5\n")) == 4


def test_a_folder_of_parquet_files(tmp_path):
    frame = pd.DataFrame(TABLE)
    for part, rows in (("year=2023", frame[:2].drop(columns="price")), ("year=2024", frame[2:]), ("_temporary", frame)):
        (tmp_path / part).mkdir()
        rows.to_parquet(tmp_path / part / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert values(read_table(tmp_path)) == TABLE | {"year": [2023, 2023, 2024, 2024], "price": [None, None, None, 8]}


@pytest.mark.parametrize(
    "how", [{}, {"store_schema": False}, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}]
)
def test_repeated_text_is_measured_before_it_is_unpacked(read, monkeypatch, how):
    text = pa.array(["x" * 1000] * 1000)
    pq.write_table(pa.table({"a": text if how else text.dictionary_encode()}), file := io.BytesIO(), **how)
    assert len(read(file.getvalue())) == 1000
    monkeypatch.setitem(LIMITS, "bytes of text", 900_000)
    for content in (file.getvalue(), workbook(Data=[["x" * 30_000]] * 31)):
        with pytest.raises(ConfigError, match="limit of 900,000 bytes of text"):
            read(content)


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm(read, first):
    X, y = np.array([[0.5, 0, -1], [0, 0, 2], [0, 0, 0]]), [1, -1, 1]
    dump_svmlight_file(X, y, file := io.BytesIO(), zero_based=not first, comment="made here", query_id=[7, 7, 8])
    frame = read(file.getvalue())
    assert list(frame) == [*(f"feature_{first + j}" for j in range(3)), "qid", "label"]
    np.testing.assert_array_equal(frame, np.column_stack([X, [7, 7, 8], y]))


def test_times_of_day_are_not_libsvm(read):
    assert values(read("1 14:05\n5 9:30\n"))["column_1"][1] == timedelta(hours=9.5)


def test_a_column_of_only_totals_hides_no_subtotal(read):
    with pytest.warns(BoostersEvalWarning, match=r"if they are: line 4\. line 4 'Total,Subtotal,3'$"):
        read("sex,shop,n\nTotal,a,1\nTotal,b,2\nTotal,Subtotal,3\nTotal,c,4\n")


def test_a_category_called_total_is_no_footer(read):
    with pytest.warns(BoostersEvalWarning, match="look like totals"):
        assert len(read("kind,n\ntotal,1\npartial,2\ntotal,3\n")) == 3


@pytest.mark.parametrize("labels", [("Average", "Good", "Poor"), ("Total",) * 3, ("Totally", "Summer", "Consum")])
def test_other_labels_are_not_taken_for_totals(read, labels):
    assert "Warning" not in notes(read("kind,n\n" + "".join(f"{label},1\n" for label in labels * 2)))


@pytest.mark.parametrize("cell", [r'"say \"hi\""', r'"a 5\" nail"', r'"\"so\" he said"'])
def test_quotes_escaped_by_backslashes_are_warned_of(read, cell):
    with pytest.warns(BoostersEvalWarning, match="escaped by backslashes"):
        assert list(read(f"text,n\nplain,1\n{cell},2\nmore,3\n")["n"]) == [1, 2, 3]


def test_backslashes_in_paths_are_text(read):
    frame = read('path,n\n"C:\\data\\",1\nD:\\x,2\n')
    assert list(frame["path"]) == ["C:\\data\\", "D:\\x"] and "Warning" not in notes(frame)


def test_what_is_skipped_is_quoted(read):
    said = notes(read("Sales\n" + FORMS["units"] + "Total,1240.25,32\n"))
    assert all(part in said for part in ("line 1 'Sales'", "line 3 'EUR,pieces'", "line 8 'Total,1240.25,32'"))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Москва", "Новосибирск", "Казань"]),
        ("cp932", ["東京都", "おおさか", "ヨコハマ"]),
        ("cp1252", ["Größe", "€", "Süß"]),
    ],
)
def test_windows_code_pages(read, encoding, words):
    frame = read(("a,b\n" + "".join(f"{word},1\n" for word in words * 5)).encode(encoding))
    assert list(frame["a"]) == words * 5 and "assumed; --encoding" in notes(frame)


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        (BODY, None, 4),
        ("Sales\n\n" + BODY, None, 4),
        ("1,5;2,5\n3,5;4,5\n", None, 2),
        ("?,?,3\n1,2,3\n4,5,6\n", None, 3),
        ("#fff,1,2\n#000,3,4\n#fff,5,6\n", None, 3),
        ("red,yes\nblue,no\nred,no\nblue,yes\n", None, 4),
        ("1,2,a|b\n3,4,c|d\n5,6,a|b\n", None, 3),
        ("colour,sold\nred,yes\nblue,no\nred,no\n", ["colour", "sold"], 3),
        ("land,2020,2021\nPeru,5,6\nChad,7,8\n", ["land", "2020", "2021"], 2),
        *(
            (
                f"land,{years}\n" + "".join(f"c{i},0.{i}1,0.{i}2,0.{i}3\n" for i in range(6)),
                ["land", *years.split(",")],
                6,
            )
            for years in ("1990,2000,2010", "2021,2020,2019")
        ),
        ("land,2024-01-31,2024-02-29\nPeru,5,6\nChad,7,8\n", ["land", "2024-01-31", "2024-02-29"], 2),
        ("land,2019,2021\nPeru,0.5,0.6\nChad,0.7,0.8\n", ["land", "2019", "2021"], 2),
        ("id,2021,2019\n1,0.5,0.6\n2,0.7,0.8\n", ["id", "2021", "2019"], 2),
        ("Ann,1950,2010\nBo,1931,1999\nCy,1960,2020\nDi,1940,2001\n", None, 4),
        ("0,1,2\n0.5,1.5,1\n0.25,2.5,0\n", ["0", "1", "2"], 2),
        ("0,1,2\n0,1,1\n2,1,0\n1,0,2\n", None, 4),
        ('a,a,," b\n c "\n1,2,3,4\n', ["a", "a_2", "column_2", "b c"], 1),
        ("# of rooms,price\n1,2\n3,4\n", ["# of rooms", "price"], 2),
        ("PAR1,PAR2\n1,2\n", ["PAR1", "PAR2"], 1),
        ("size, m;price, €\n1,5;2,5\n3,5;4,5\n", ["size, m", "price, €"], 2),
        ("tags,n\na;b;c,1\nd;e;f,2\n", ["tags", "n"], 2),
        ("x\n1\n2\n", ["x"], 2),
        ("full name\nAl Bo\nCy Do\n", ["full name"], 2),
    ],
)
def test_header(read, text, names, n_rows):
    frame = read(text, separator="," if text.startswith("full") else None)
    assert list(frame) == (names or [f"column_{j}" for j in range(frame.shape[1])]) and len(frame) == n_rows


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "1,23,456"], [1234.5, 12, 123456]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1.234.567", "1.000"], [1234567, 1000]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1'234.5", "1 000"], [1234.5, 1000]),
        (["(5.5)", "5.5-", "−5.5", "+5.5", "５.５"], [-5.5, -5.5, -5.5, 5.5, 5.5]),
        (["1e3", "1,5E-2", ",5"], [1000, 0.015, 0.5]),
        (["$5", "-$1,200.50", "$(3)", "0", "$ -"], [5, -1200.5, -3, 0, None]),
        (["7.1%", "100 %", "NA"], [0.071, 1, None]),
        (["12 kg", "3.5 kg"], [12, 3.5]),
        (["'1.5'", "'2"], [1.5, 2]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["1", "None", "#DIV/0!", "."], [1, None, None, None]),
        (["Mild", "None", "NA", "-"], ["Mild", "None", None, "-"]),
        (["01234", "98765"], ["01234", "98765"]),
        (["1.2.10", "1.2.11"], ["1.2.10", "1.2.11"]),
        (["TRUE", "false", ""], [True, False, None]),
        (["31/01/2024", "01/02/2024"], [datetime(2024, 1, 31), datetime(2024, 2, 1)]),
        (["1/31/24 1:05 PM", "1/2/24"], [datetime(2024, 1, 31, 13, 5), datetime(2024, 1, 2)]),
        (["01.02.2024", "2024/02/01", "1 Feb 2024", "Thu, February 1st, 2024", "2024-02"], [datetime(2024, 2, 1)] * 5),
        (["2024-03-31T03:00+02:00", "2024-03-31 01:00Z", "2024-03-30 19:30:00 -0530"], [datetime(2024, 3, 31, 1)] * 3),
        *(
            ([form.format("12", 2020), form.format("01", 2021)], [datetime(2020, 12, 1), datetime(2021, 1, 1)])
            for form in ("{}.{}", "{}/{}", "{}-{}")
        ),
        (["Jan 2024", "June 2024"], [datetime(2024, 1, 1), datetime(2024, 6, 1)]),
        (["2024-Q2", "2024Q2", "Q2 2024"], [datetime(2024, 4, 1)] * 3),
        (["10.2020", "11.1999"], [10.202, 11.1999]),
        (["9999-12-31", "?"], [datetime(9999, 12, 31), None]),
        (["6:30", "18:00:30"], [timedelta(hours=6.5), timedelta(hours=18, seconds=30)]),
    ],
)
def test_values(column, cells, expected):
    assert column(cells) == expected


NUMBERS = [str(n) for n in range(12)]


@pytest.mark.parametrize(
    ("cells", "message", "option", "last"),
    [
        (["12", "1,234"], r"line 3: '1,234' in column 'x' .* --decimal", {"decimal": ","}, 1.234),
        (["12", "1.234"], r"line 3: '1.234' .* --decimal", {"decimal": ","}, 1234),
        (["1.5", "2.5", "3,5"], r"line 4: '3,5' .* decimal mark", {"categorical": ["x"]}, "3,5"),
        (["01/02/2024"], r"line 2: '01/02/2024' .* --day-first", {"day_first": False}, datetime(2024, 1, 2)),
        (["24-01-10", "24-01-19"], "line 2: '24-01-10' .* year first", {"day_first": True}, datetime(2019, 1, 24)),
        (["10.01.24", "31.01.24"], "line 2: .* year first .* --day-first", {"day_first": True}, datetime(2024, 1, 31)),
        (["13/02/2024", "14/02/2024", "02/15/2024"], r"line 4: '02/15/2024'", {"missing": ["02/15/2024"]}, None),
        ([f"2024-01-1{n}" for n in range(10)] + ["soon"] * 5, "line 12: 'soon'", {"missing": "soon"}, None),
        ([*NUMBERS, "oops"], r"line 14: 'oops' .* --missing", {"missing": "oops"}, None),
        ([*NUMBERS, "5k"], r"line 14: '5k' .* --numeric", {"numeric": [1]}, None),
        ([*NUMBERS, *["absent"] * 30], r"line 14: 'absent' .* --categorical", {"categorical": "x"}, "absent"),
    ],
)
def test_an_ambiguous_column_names_the_flag_that_settles_it(column, cells, message, option, last):
    with pytest.raises(ConfigError, match=message):
        column(cells, ";")
    assert column(cells, ";", **option)[-1] == last


def test_the_expected_reading_is_taken_and_said(read):
    frame = read('a,b\n1.234,"1,234"\n2.345,12\n')
    assert values(frame) == {"a": [1.234, 2.345], "b": [1234, 12]} and notes(frame).count("Assumed") == 2


def test_other_columns_settle_an_ambiguous_one(read):
    frame = read("a;b;c;d\n1.234;0,5;01/02/2024;13/02/2024\n")
    assert (frame["a"][0], frame["c"][0]) == (1234, datetime(2024, 2, 1))


@pytest.mark.parametrize("cells", [["12 kg", "300 g"], ["$5", "€5"], ["1", "2", "more"]])
def test_mixed_units_or_words_make_categories(column, cells):
    with pytest.warns(BoostersEvalWarning, match="numbers and text are mixed"):
        assert column(cells) == cells


@pytest.mark.parametrize("separator", "\t,; ")
@pytest.mark.parametrize(("opening", "closing", "last"), [('"big', '12"', 15), ('"', '"', 15), ('"', '"', 6)])
def test_stray_quotes_swallow_no_rows(read, separator, opening, closing, last):
    rows = [("name", "a", "y"), *(({5: opening, last: closing}.get(i, "n"), str(i), "1") for i in range(40))]
    text = "".join(separator.join(row) + "\n" for row in rows)
    with pytest.raises(ConfigError, match=f"line 7: .* line {last + 2}, .* --ragged"):
        read(text)
    with pytest.warns(BoostersEvalWarning, match="read as one. line 7: "):
        assert len(read(text, ragged=True)) == 40 - (last - 5)


def test_cells_that_span_lines_are_kept_and_noted(read):
    prose = ["Good\nand cheap", "Late\n\nbut, well, fine", "Bad"]
    frame = read(pd.DataFrame({"n": range(3), "text": prose}).to_csv(index=False))
    assert list(frame["text"]) == prose and "spans lines in 2 rows, the first in lines 2 to 3" in notes(frame)
    with pytest.warns(BoostersEvalWarning, match="line 8: .* line 9"):
        frame = read(pd.DataFrame({"n": range(4), "text": [*prose, "So\nso, so"]}).to_csv(index=False))
    assert frame["text"][3] == "So\nso, so"


@pytest.mark.parametrize(
    ("top", "row", "expected"),
    [
        ("city price kind\n", "Oslo 1{},15 flat", ["Oslo", 10.15, "flat"]),
        ("id size price\n", "{} 30 10,15", [0, 30, 10.15]),
        ("", "6{},8 75,5", [60.8, 75.5]),
        ("", "6{},8 75,5 1,25", [60.8, 75.5, 1.25]),
        ("room,price\n", "Room 1{},15", ["Room 10", 15]),
        ("", "2024-01-01 10:0{},15", [datetime(2024, 1, 1, 10), 15]),
    ],
)
def test_spaces_with_decimal_commas(read, top, row, expected):
    frame = read(top + "".join(row.format(i % 10) + "\n" for i in range(40)))
    assert len(frame) == 40 and list(frame.iloc[0]) == expected


@pytest.mark.parametrize(
    ("cell", "other", "value", "said"),
    [
        ("4,251", "1.5", 4251, "point that 1,234 is over a thousand"),
        ("2.606", "1,5", 2606, "comma that 1.234 is over a thousand"),
        ("4,251", "1,5", 4.251, "comma that 1,234 is just over one"),
    ],
)
def test_a_borrowed_decimal_mark_is_said(read, cell, other, value, said):
    frame = read(f"a;b\n{cell};{other}\n")
    assert frame["a"][0] == value and f"{said} (--decimal overrides) in 'a'." in notes(frame)


def test_the_century_is_said(read):
    frame = read("born,n\n13/03/50,1\n14/03/85,2\n")
    assert list(frame["born"].dt.year) == [2050, 1985] and "'born': '13/03/50' is 2050-03-13" in notes(frame)


@pytest.mark.parametrize("cell", ["2024-01-01 10:00 EST", "Jan-24", "85-03-20", "2024-W01", "2024/01"])
def test_dates_that_are_not_read_draw_a_warning(column, cell):
    with pytest.warns(BoostersEvalWarning, match=f"are not read as dates.*'{cell}'"):
        assert column([cell]) == [cell]
    assert column([cell], categorical="x") == [cell]


def test_the_flag_in_the_note_keeps_a_word_among_numbers(read):
    text = "n,x\n1,None\n2,1\n3,2\n4,NA\n"
    assert "Read 'None' as missing (--categorical overrides) in 'x'" in notes(read(text))
    assert values(read(text, categorical="x"))["x"] == ["None", "1", "2", None]
    assert values(read(text, categorical="x", missing=""))["x"] == ["None", "1", "2", "NA"]


def test_namibia(column):
    with pytest.warns(BoostersEvalWarning, match="--missing NA"):
        assert column(["DE", "NA", "?"]) == ["DE", "NA", None]
    assert column(["DE", "NA"], missing="NA") == ["DE", None]
    assert column(["Europe", "NA", ""], missing=[]) == ["Europe", "NA", None]
    assert column(["YES", "NO", "NA"]) == ["YES", "NO", None]


def test_a_number_as_the_mark_of_missing(column, read):
    assert column(["-999.0", "-999", "NA", "1.5"], missing=-999) == [None, None, None, 1.5]
    stored = pd.DataFrame({"x": np.float32([-99.9, 1])}).to_parquet()
    assert values(read(stored, missing=-99.9)) == {"x": [None, 1]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\ufeff \n,,\n", "is empty"),
        (gzip.compress(b""), "is empty"),
        (workbook(Data=[]), "is empty"),
        (pd.DataFrame({"a": []}).to_parquet(), "is empty"),
        (HEADER, "header but no rows"),
        (CLEAN + "Rome,Italy,1,2\n", "line 6: .* 4 cells where 3 .* quotes"),
        (CLEAN + "Rome,1,5,\n", "line 6: .* 4 cells where 3"),
        (CLEAN + "Rome,1", "line 6: .* 2 cells where 3 .* --ragged"),
        ("a,b\n1,5,2,5\n3,5,4,5\n5,5,6,5\n", "line 2: .* 4 cells where 2"),
        ("a,b\n1,2,5\n2,4,5\n3,6,5\n", "line 2: .* 3 cells where 2"),
        ("a,b,c\n1,2\n3,4\n", "line 2: .* 2 cells where 3"),
        ("1,2\n3,4,5\n6,7,8\n9,1,2\n", "line 1: .* 2 cells where 3"),
        ('a,b,c\n1,"5 inch,2\n3,"7 inch,4\n', "line 2: .* quote"),
        ('a,b\n1,2\n3,"cut sho', "line 3: .* quote"),
        ("about 25,red,7,3\n30,red,2,4\n41,blue,5,1\n", "line 1: .* --header or --no-header"),
        ("a,b,c,y\nx,x,x,no\n" + "1,2,3,no\n" * 12, "line 2: 'x' in column 'a'"),
        ("0.5,oops,1.5\n1.5,2,3\n2.5,3,4\n", "line 1: .* --header or --no-header"),
        ("land,2019,2021,2020\nPeru,0.5,0.6,0.1\nChad,0.7,0.8,0.2\n", "line 1: .* --header or --no-header"),
        ("land,2019\nPeru,0.5\nChad,0.7\n", "line 1: .* --header or --no-header"),
        ("Oslo 10,15 flat\nRome 11,25 house\n", "line 2: 'Rome 11,25 house' .* --separator space"),
        (CLEAN.encode("utf-16")[:-1], "not UTF-16 text .* --encoding"),
        ("name,price\nOslo,1,5\nRome,2,5\n", "line 2: .* 3 cells where 2"),
        ("name price\nAl Bo 5\nCy Do 6\n", "line 2: .* 3 cells where 2"),
        ("@relation h\n@attribute Age integer [30, 83]\n@inputs Age\n@data\n38\n", "KEEL"),
        ("@relation r\n@attribute a date 'dd/MM/yyyy'\n@data\n01/13/2020\n", "row 1: '01/13/2020' does not fit"),
        ("@relation r\n@attribute a date 'yyyy-ww'\n@data\n2020-01\n", "letter w is not supported"),
        ("@relation r\n@attribute a real\n@data\n{3 1}\n", "not valid ARFF"),
        ("1 qid:1 1:0.5\n0 2:1\n", "qid in only 1 of its 2 rows"),
        ("@relation r\n@attribute a real\n@attribute b real\n@data\n1,2,3\n", "not valid ARFF.* line 5"),
        ("1 1:0.5 2:1\n0 2:1 1:x\n", "not a valid libsvm"),
        ("1 1:0.5 2000000000:1\n0 2:1\n", "limit of 5,000,000 columns"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
        (FORMS["parquet"][:-20], "damaged"),
        (FORMS["xlsx"][:-50], "damaged"),
        (workbook(Data=[["a", "b"], [1, "=A2"]]), "B2 has no saved result"),
        (pd.DataFrame({"a": [[1], [2]]}).to_parquet(), "'a' holds more than one value .* --drop"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "damaged or has a password"),
        (np.random.default_rng(0).bytes(5000), "not text"),
        ("[[1, 2]]", "not a record for each row"),
        ('{"a": 1}\n\n{"a": 2\n', "line 3, is not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("<html>", "HTML"),
        (zipped(a=CLEAN, b=CLEAN), "'a', 'b'; choose one with --sheet"),
        (zipped(a=CLEAN)[:-30], "damaged"),
        (lzma.compress(CLEAN.encode())[:-20], "damaged"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_refusals(read, content, message):
    with pytest.raises(ConfigError, match=message):
        read(content)


def test_paths_that_are_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(ConfigError, match="cannot read"):
            read_table(path)


def test_flags_override_guesses(read):
    assert list(read("1,2\n3,4\n", header=True)) == ["1", "2"]
    assert values(read("a,b\nx,y\n", header=False)) == {"column_0": ["a", "x"], "column_1": ["b", "y"]}
    assert values(read('"junk\n' + CLEAN.replace(",", ":"), separator=":", skip_rows=1)) == TABLE
    assert values(read(CLEAN.encode("mac-roman"), encoding="mac-roman")) == TABLE
    assert values(read("a,b,c\n1,2\n3,4,5,\n6,7\n", ragged=True)) == {
        "a": [1, 3, 6],
        "b": [2, 4, 7],
        "c": [None, 5, None],
    }
    assert list(read("a,b\n007,1\n", numeric=["a"], drop=[-1])["a"]) == [7]
    with pytest.warns(BoostersEvalWarning, match="--separator cannot apply"):
        read(FORMS["parquet"], separator=";")


def test_sheets(read):
    book = workbook(First=[["a", "b"], [1, 2]], Second=[["c", "d"], [3, 4]])
    assert list(read(book)) == ["a", "b"] and "'First', not 'Second'" in notes(read(book))
    assert list(read(zipped(a=CLEAN, b=book), sheet="b")) == ["a", "b"]
    assert list(read(book, sheet="Second")) == list(read(book, sheet=1)) == ["c", "d"]
    with pytest.raises(ConfigError, match="did you mean 'Second'"):
        read(book, sheet="Secnd")


def test_stored_numbers_need_no_decimal_mark(read):
    frame = read(workbook(Data=[["a", "b", "c"], [1.234, time(6, 30), 0.5], ["2,5", time(7), "$0,12"]]), decimal=",")
    assert values(frame) == {"a": [1.234, 2.5], "b": [timedelta(hours=6.5), timedelta(hours=7)], "c": [0.5, 0.12]}


def test_a_unit_on_some_cells_of_a_sheet_is_not_left_off(read):
    with pytest.raises(ConfigError, match="row 14: '5k'"):
        read(workbook(Data=[["a", "b"], *([1, n + 0.5] for n in range(12)), [1, "5k"]]))


def test_formulas_give_their_saved_results(read):
    source = zipfile.ZipFile(io.BytesIO(workbook(Data=[["a", "b"], [1, 2], [], [3, "=A4"], [5, 6]])))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as saved:
        for name in source.namelist():
            saved.writestr(name, source.read(name).replace(b"<v />", b"<v>3</v>").replace(b"<v></v>", b"<v>3</v>"))
    assert values(read(file.getvalue())) == {"a": [1, 3, 5], "b": [2, 3, 6]}


@pytest.mark.parametrize(
    ("limit", "form"),
    [
        *((limit, form) for limit in ("rows", "columns", "cells") for form in ("clean", "xlsx", "parquet")),
        ("characters in a line", "clean"),
        ("bytes of text", "clean"),
        *(("bytes of text", form) for form in ("zip", "xz")),
        ("cells in a sheet", "xlsx"),
        ("bytes of unpacked workbook", "xlsx"),
        ("bytes of unpacked parquet", "parquet"),
    ],
)
def test_limits(read, monkeypatch, limit, form):
    monkeypatch.setitem(LIMITS, limit, 2)
    with pytest.raises(ConfigError, match=f"limit of 2 {limit}"):
        read(FORMS[form])


def test_gzip_is_limited_by_what_it_unpacks_to(read, monkeypatch):
    monkeypatch.setitem(LIMITS, "bytes of text", 100_000)
    with pytest.raises(ConfigError, match="unpacked, exceeds"):
        read(gzip.compress(b"1,2\n" * 10_000) * 3)


@pytest.mark.filterwarnings("ignore:.*look like rows of their own")
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    rows=st.lists(
        st.tuples(
            st.floats(allow_nan=False, allow_infinity=False),
            st.text('xé ,;|\t"\n', max_size=6),
            st.integers(-(2**40), 2**40),
        ),
        min_size=2,
        max_size=8,
    ),
    style=st.sampled_from([(",", "."), (",", ","), (";", ","), (";", "."), ("\t", ","), ("|", ".")]),
)
def test_what_pandas_writes_is_read_back(read, rows, style):
    frame = pd.DataFrame([(0.5, "x", 1), *rows], columns=["a", "b", "c"]).assign(b=lambda f: "x" + f["b"] + "x")
    like_rows = any("\n" in cell and style[0] in cell for cell in frame["b"])
    assert values(read(frame.to_csv(sep=style[0], decimal=style[1], index=False), ragged=like_rows)) == values(frame)


@pytest.mark.filterwarnings("ignore::boosters_eval.errors.BoostersEvalWarning")
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.sampled_from([*'a01,,;.\n\n\n" -#%$/:\t', "NA", "1e999", "Total", "2024-01-31", "---"]), max_size=30)
)
def test_any_text_gives_a_data_set_or_a_config_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("".join(pieces))
    try:
        data = load_table(path, TableOptions())
    except ConfigError as error:
        assert "any.csv" in str(error) or "--" in str(error)
    else:
        assert len(data) >= 2 and np.isfinite(data.y).all()


def test_the_options_import_without_pandas():
    code = "import sys; from boosters_eval.tables import TableOptions; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
