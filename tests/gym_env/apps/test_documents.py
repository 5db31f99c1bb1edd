from agentlint.gym_env.desktop.script import click, press, write

REOPEN = [click("All documents"), click("Notes")]


def start(user, *body):
    """Opens a document, and gives a function that plays a script and gives its body."""
    file = {"title": "Notes", "owner": "Bea", "modified": "2030-03-01", "folder": "Plans", "shared": {}, "body": body}
    user.open("documents", documents={"d": file})
    user(click("Notes"), click("Page"), press("ctrl+end"))
    return lambda *script: user(*script)["documents"]["d"]["body"]


def test_a_document_reopens_as_it_was_left(user):
    do = start(user)
    do(
        write("# of seats\n\n__init__ and **x**\nsnake_case, #1 < 2\nun"),
        press("ctrl+i"),
        write("tie"),
        press("ctrl+i"),
    )
    do(write("d\n"), press("ctrl+u"), write("밑줄"), press("ctrl+u"), press("shift+enter"), press("ctrl+b"))
    body = do(write("strong\n"))
    assert body == [
        *(r"\# of seats", "", r"\_\_init\_\_ and \*\*x\*\*", "snake_case, #1 < 2"),
        *("un<i>tie</i>d", "<u>밑줄</u>\n**strong**"),
    ]
    shown = user.sees(".sheet > *")
    assert do(*REOPEN) == body
    assert user.sees(".sheet > *") == shown
    assert user.sees(".sheet :is(b, i, u, h1)") == ["tie", "밑줄", "strong"]


def test_headings_stay_apart_and_joining_takes_the_first_style(user):
    do = start(user, "One", "Two", "Three")
    assert do(click("One"), click("Two", modifiers="shift"), click("Style"), click("Heading")) == [
        *("## One", "## Two", "Three")
    ]
    assert do(click("Three"), press("home"), press("backspace"), write("-")) == ["## One", "## Two-Three"]


def test_replace_all_reads_the_text_and_is_undone_in_its_turn(user):
    do = start(user, "## Item #1", "a **ca**t and a cat")
    typed = do(write(" 끝"))
    replaced = do(click("Find and replace"), write("cat\t$& dog\n"))
    assert replaced == ["## Item #1", "a **$& dog** and a $& dog 끝"]
    assert do(press("ctrl+h"), write("#\tNo. \n"))[0] == "## Item No. 1"
    assert do(press("ctrl+z")) == replaced
    assert do(click("Undo")) == typed
    assert do(press("ctrl+z")) == ["## Item #1", "a **ca**t and a cat"]
    assert do(press("ctrl+y"), click("Redo")) == replaced


def test_the_clipboard(user):
    do = start(user, "**회의록** first", "last")
    do(click("회의록"), press("home"), press("shift+end"), click("first", button="right"), click("Cut"))
    assert do(press("ctrl+end"), write(" "), press("ctrl+v")) == ["", "last **회의록** first"]
    assert do(click({"css": ".sheet p"}, button="right"), click("Paste"))[0] == "**회의록** first"
