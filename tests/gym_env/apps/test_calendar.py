from agentlint.gym_env.desktop.script import click, drag, replace, target, write

EVENT = {"title": "회의", "date": "2030-03-11", "start": "09:00", "end": "11:00"}


def timing(state, key="e"):
    return [state["events"][key][name] for name in ("date", "start", "end")]


def test_dragging_moves_resizes_and_creates(user):
    user.open("calendar", events={"e": EVENT | {"location": "", "calendar": "Work", "guests": []}})
    grabbed = target(css=".event", offset=(20, 77))  # A pixel above 10:30.
    assert timing(user(drag(grabbed, target("2030-03-12 10:30", offset=(20, 2))))) == ["2030-03-12", "09:00", "11:00"]
    assert timing(user(drag(grabbed, target("2030-03-13 13:00", offset=(20, 22))))) == ["2030-03-13", "12:00", "14:00"]
    edge = target(css=".edge")
    assert timing(user(drag(edge, target("2030-03-13 14:30", offset=(20, 22))))) == ["2030-03-13", "12:00", "15:00"]
    assert timing(user(drag(edge, "2030-03-14 09:00"))) == ["2030-03-13", "12:00", "12:30"]
    state = user(drag("2030-03-15 10:00", "2030-03-15 12:00"), write("Lunch\n"))
    assert timing(state, "new1") == ["2030-03-15", "10:00", "12:30"]
    assert user(click("Lunch"), *replace("YYYY-MM-DD", "2030-02-30\n"), click("no such day")) == state
