from agentlint.gym_env.desktop.script import click, drag, press, write

TABLE = [
    ["Item", "Count", "Price", "Cost"],
    ["pear", "3", "10", "=B2*C2"],
    ["Apple", "1", "20", "=B3*C3"],
    ["사과", "2", "30", "=B4*C4"],
    ["Total", "=SUM(B2:B4)", "", "=D2+D3+D4"],
]
CELLS = {f"{x}{y}": text for y, row in enumerate(TABLE, 1) for x, text in zip("ABCD", row, strict=True) if text}
RESULTS = {
    "=123456*654321": 80779853376,
    "=0.1+0.2": 0.3,
    "=(1+2)*-3/2": -4.5,
    "=-2^2+50%": 4.5,
    "=AVERAGE(B2,C5,B3)": 2,
    "=average(C2:C5, 40)": 25,
    "=AVERAGE(C5)": "#DIV/0!",
    "=COUNT(A2,B2,C5)": 1,
    "=COUNTA(A1:D5)": 19,
    "=MAX(A2:A4)": 0,
    "=SUM(C:C)": 60,
    '=IF(B2>2,"many B2",1/0)': "many B2",
    '=IFERROR(A2*2,"없음")': "없음",
    '=A3="apple"': True,
    "=ROUND(1.005,2)&ROUND(-2.5,0)": "1.01-3",
    '=SUMIF(B2:B4,">1",C2:C4)': 40,
    '=COUNTIF(A2:A4,"*p*")': 2,
    '=VLOOKUP("사과",A2:D4,4,FALSE)': 60,
    "=INDEX(A2:A4,MATCH(MAX(D2:D4),D2:D4,0))": "사과",
    "=SUMPRODUCT(B2:B4,C2:C4)": 110,
    "=1/0": "#DIV/0!",
    "=J22": "#REF!",
    "=ROUND()": "#N/A",
    "=1+": "#ERROR!",
    "=alert(1)": "#NAME?",
}


def start(user, **more):
    """Opens the table, and gives a function that plays a script and gives the cells."""
    user.open("spreadsheet", sheets={"s": {"name": "Fruit", "cells": CELLS | more, "bold": {}}})
    return lambda *script: user(*script)["sheets"]["s"]["cells"]


def column(cells, letter, last=5):
    return [cells.get(f"{letter}{row}") for row in range(2, last + 1)]


def test_formulas(user):
    start(user, **{f"J{row}": formula for row, formula in enumerate(RESULTS, 1)})
    results = user()["sheets"]["s"]["results"]
    assert {formula: results[f"J{row}"] for row, formula in enumerate(RESULTS, 1)} == RESULTS
    assert user.sees("[aria-label=J1], [aria-label=J14]") == ["80779853376", "TRUE"]


def test_a_click_while_typing_overwrites_nothing(user):
    do = start(user)
    do(click("F1"), write("="), click("B2"), click("B3"), write("*sum("), drag("C2", "C4"), write(")\n"))
    do(write("="), press("left"), press("left"), write("\n내일"), click("Name box"), write("g7\n무선"), click("A1"))
    assert do() == CELLS | {"F1": "=B3*sum(C2:C4)", "F2": "=D2", "F3": "내일", "G7": "무선"}


def test_sorting_keeps_to_the_selection_and_leaves_totals(user):
    do = start(user, F2="aside")
    cells = do(click("A3"), click("Sort ascending"))
    assert column(cells, "A") == ["Apple", "pear", "사과", "Total"]
    assert (column(cells, "D"), cells["B5"], cells["F2"]) == (column(CELLS, "D"), "=SUM(B2:B4)", "aside")
    assert do(drag("B3", "C4"), click("Sort ascending")) == cells | {"B3": "2", "C3": "30", "B4": "3", "C4": "10"}


def test_formulas_follow_rows_and_columns(user):
    do = start(user)
    cells = do(click("Row 4", button="right"), click("Delete row"))
    assert (cells["B4"], cells["D4"]) == ("=SUM(B2:B3)", "=D2+D3+#REF!")
    assert do(press("ctrl+z")) == CELLS
    assert do(press("ctrl+y")) == cells
    cells = do(click("Undo"), click("A3", button="right"), click("Insert row above"))
    assert (cells["B6"], cells["D4"]) == ("=SUM(B2:B5)", "=B4*C4")
    assert do(click("Column A", button="right"), click("Delete column"))["C6"] == "=C2+C4+C5"


def test_the_clipboard(user):
    do = start(user)
    assert do(drag("B2", "B4"), press("ctrl+x")) == CELLS
    cells = do(click("F7"), press("ctrl+v"))
    assert (cells["B5"], cells["D2"], cells["F7"], cells.get("B2")) == ("=SUM(F7:F9)", "=F7*C2", "3", None)
    cells = do(click("D2", button="right"), click("Cut"), click("G1", button="right"), click("Paste"))
    assert (cells["G1"], cells["D5"]) == ("=F7*C2", "=G1+D3+D4")
    cells = do(click("D3"), press("ctrl+c"), drag("E3", "E4"), press("ctrl+v"), click("E1"), press("ctrl+shift+v"))
    assert (cells["E4"], cells["E1"]) == ("=G9*D4", "20")
    do(click("A4"), press("ctrl+c"), click("H1"), write("풋"), press("ctrl+v"), press("ctrl+a"), press("ctrl+c"))
    cells = do(press("enter"), press("ctrl+v"))
    assert (cells["H1"], cells["H2"]) == ("풋사과", "풋사과")


def test_the_fill_handle(user):
    do = start(user, E2="=D2/$D$5", G1="5", G2="10", H1="1월", H2="2월")
    assert do(click("E2"), drag("Fill handle", "E4"))["E4"] == "=D4/$D$5"
    cells = do(drag("G1", "H2"), drag("Fill handle", "H4"))
    assert (column(cells, "G"), cells["H4"]) == (["10", "15", "20", None], "4월")
    assert do(click("E4"), click("Fill handle", count=2))["E5"] == "=D5/$D$5"
