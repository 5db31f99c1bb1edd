from agentlint.gym_env.desktop.script import click, hover, press, write


def test_typing_goes_to_the_thread_and_editing_keeps_lines(user):
    before = user.open("chat")
    user(click("design"), write("첫째"), press("shift+enter"), write("second\n"), hover("second"))
    messages = user(click("Reply in thread"), write("답글\n"), click("Close thread"), write("after\n"))["messages"]
    posted = [(line["channel"], line["thread"], line["text"]) for key, line in messages.items() if "new" in key]
    assert posted == [("design", None, "첫째\nsecond"), ("design", "new1", "답글"), ("design", None, "after")]
    state = user(hover("second"), click("Edit"), press("ctrl+end"), press("shift+enter"), write("third\n"))
    assert state["messages"]["new1"]["text"] == "첫째\nsecond\nthird"
    assert user(hover("after"), click("Delete message"), press("esc")) == state
    user(hover("after"), click("Delete message"), click("Delete"))
    assert user(hover("second"), click("Delete message"), click("Delete")) == before
