from agentlint.gym_env.desktop.script import click, press, replace, target, write

NEWEST = click(target(css=".mail .who"))


def written(state):
    new = [mail for key, mail in state["messages"].items() if key.startswith("new")]
    return [(mail["folder"], mail["to"], mail["subject"]) for mail in new]


def test_no_draft_is_lost(user):
    user.open("mail")
    user(click("Compose"), write("nobody\t\t초안"), click("Send"), click("is not an address"), click("Compose"))
    state = user(write("\t\tSecond"), NEWEST, click("Forward"), click("Reply"), click("Save and close"))
    assert written(state) == [("Drafts", ["nobody"], "초안"), ("Drafts", [], "Second")]
    state = user(click("Drafts"), click("초안"), write("더"), click("초안"), press("f5"))
    assert (len(written(state)), state["messages"]["new1"]["body"]) == (2, "더")


def test_a_reply_to_your_own_message_goes_to_its_recipients(user):
    user.open("mail")
    user(click("Compose"), write("bea@example.com\tcal@example.com\tRe: Plan\tHello"), click("Send"))
    state = user(click("Sent"), NEWEST, click("Reply all"), write("Again"), click("Send"))
    assert written(state) == [("Sent", ["bea@example.com"], "Re: Plan")] * 2
    assert state["messages"]["new2"]["cc"] == ["cal@example.com"]


def test_search_and_deleting_for_good(user):
    messages = user.open("mail")["messages"]
    letter = messages["m1"] | {"body": "", "labels": []}
    subjects = {"a": "Invoice for Comet", "b": "Comet 일정 안내", "c": "Old invoice"}
    messages = {key: letter | {"subject": subject} for key, subject in subjects.items()}
    messages["c"]["folder"] = "Trash"
    user.open("mail", messages=messages)
    searches = {"Comet invoice": "a", "안내 subject:comet": "b", '"Comet invoice"': "", "invoice in:trash": "c"}
    for words, keys in searches.items():
        user(*replace("Search mail", words))
        assert user.sees(".mail .grow > :first-child") == [subjects[key] for key in keys]
    assert list(user(click("Trash"), NEWEST, click("Delete forever"), press("enter"))["messages"]) == ["a", "b"]
