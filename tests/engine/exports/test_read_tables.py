import io
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlwt

from engine.errors import InputError
from engine.exports.tables import read_tables as sheets
from engine.exports.tables import workbooks
from engine.exports.tables.read_tables import numbers, read_table

ROWS = [["student_id", "name", "quiz"], ["007", "José Müller", "12.5"], ["008", "Sample, Bo", ""]]
CLEAN = 'student_id,name,quiz\n007,José Müller,12.5\n008,"Sample, Bo",\n'
SEMICOLONS = "Marks, spring\n\n Student ID ;NAME;Quiz;\n007;José Müller;12.5;\n;;;\n008;Sample, Bo;;\n"


def workbook(engine):
    out = io.BytesIO()
    if engine == "xls":
        book = xlwt.Workbook()
        tab = book.add_sheet("Marks")
        for row, cells in enumerate(ROWS):
            for column, cell in enumerate(cells):
                tab.write(row + 2, column + 1, 12.5 if cell == "12.5" else cell)
        book.save(out)
    else:
        with pd.ExcelWriter(out, engine=engine) as writer:
            pd.DataFrame([["Read me"]]).to_excel(writer, sheet_name="Notes")
            pd.DataFrame(ROWS).to_excel(writer, sheet_name="Marks", header=False, index=False)
    return out.getvalue()


def read(content, wanted=ROWS[0]):
    Path("file.csv").write_bytes(content)
    return read_table(Path("file.csv"), wanted)


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace("\n", ending).encode() for ending in ("\r\n", "\r")),
        SEMICOLONS.encode(),
        SEMICOLONS.replace(";", "\t").encode(),
        f"{CLEAN}student_id,name,quiz\n".encode(),
        *map(workbook, ("openpyxl", "odf", "xls")),
    ],
    ids=range(12),
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(content):
    table = read(content)
    assert [list(table), *table.to_numpy().tolist()] == ROWS


def test_chinese_text_saved_by_windows():
    assert read("学号,姓名\n1,王芳\n".encode("gbk"), ()).to_dict("records") == [{"学号": "1", "姓名": "王芳"}]


@pytest.mark.parametrize("name", ["欧阳娜娜", "吴迪", "郑爽"])
def test_a_few_names_among_much_english_keep_their_letters(name):
    rows = "".join(
        f"{who},The user viewed the course page once more.\n" for who in (name, "李雷", "张伟") * 20
    )
    assert read(f"name,event\n{rows}".encode())["name"].iloc[0] == name


def test_the_header_is_found_by_shape_and_rows_keep_their_numbers():
    table = read(SEMICOLONS.encode(), ())
    assert (list(table), table.index.tolist()) == (["Student ID", "NAME", "Quiz"], [4, 6])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"student_id,quiz\na,1\nb,1,5\nc,2\n", "row 3: there are more cells than headers"),
        (b"student_id,quiz,Quiz\na,1,2\n", "two columns are called quiz"),
        (b'student_id,name\na,"Ada\nb,Bo\n', "never closed"),
        (b"PK\x03\x04broken", "can't be opened"),
        (bytes(range(256)) * 3, "neither text nor a spreadsheet"),
        (b"a," * 6000, "over the limit"),
    ],
    ids=range(7),
)
def test_a_bad_file_gets_a_message(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_size_limits_refuse_before_reading(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 2**20)
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2**21)
    with pytest.raises(InputError, match="unpacks to over the limit of 1 MB"):
        read(out.getvalue())
    monkeypatch.setattr(sheets, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read(CLEAN.encode())


@pytest.mark.parametrize("cells", [["Z1048576"], ["A1", "Z1048576"], ["A1", "XFD9000"]])
def test_a_stray_cell_is_refused_before_the_tab_is_laid_out(cells, monkeypatch):
    book = openpyxl.Workbook()
    for cell in cells:
        book.active[cell] = "x"
    book.save(out := io.BytesIO())
    monkeypatch.delattr(workbooks, "CalamineWorkbook")
    with pytest.raises(InputError, match="stray cell far outside its table"):
        read(out.getvalue())


def test_a_stray_cell_in_an_open_document():
    cell = '<table:table-cell office:value-type="string"/>'
    gap = '<table:table-row table:number-rows-repeated="1048574"/>'
    far = f'<table:table-row><table:table-cell table:number-columns-repeated="25"/>{cell}</table:table-row>'
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", f"<table:table><table:table-row>{cell}</table:table-row>{gap}{far}")
    with pytest.raises(InputError, match="reaches row 1,048,576 and column 26"):
        read(out.getvalue())


def test_a_far_cell_that_is_only_formatted_does_no_harm():
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active["Z1048576"].number_format = "0.00"
    book.save(out := io.BytesIO())
    assert len(read(out.getvalue())) == 2


def parsed(*texts, **limits):
    return (
        numbers(pd.Series(texts, range(2, len(texts) + 2), name="quiz"), Path("f.csv"), **limits)
        .fillna(-1)
        .tolist()
    )


def test_numbers_in_any_spelling():
    assert parsed("12,5", "85 %", "", "-", "1.234,5", "1 200") == [12.5, 85, -1, -1, 1234.5, 1200]
    assert parsed("1,234", "0.5") == [1234, 0.5]
    assert parsed("1,234", "0,5") == [1.234, 0.5]
    assert parsed("1,234", "2.345", whole=True) == [1234, 2345]
    assert parsed("50%", "0,125", top=1) == [0.5, 0.125]


@pytest.mark.parametrize("text", ["good", "inf", "1,234", "1,2,3"])
def test_a_bad_or_ambiguous_number_is_named(text):
    with pytest.raises(InputError, match=f'f.csv, row 3, column quiz: "{text}"'):
        parsed("1", text)
