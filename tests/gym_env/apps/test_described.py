from agentlint.gym_env.desktop.script import click, press, replace, write


def test_a_product_is_bought_twice_and_never_in_a_negative_quantity(user):
    name = user.open("shop", cart={})["products"]["p1"]["name"]
    add, buy = click(f"Add to cart: {name}"), [click("Go to Cart"), click(f"Buy now: {name}")]
    state = user(add, add, click("Go to Cart"), click(name))
    assert user(*replace("Quantity", "-3\n"), click("cannot be less than 1"), press("esc")) == state
    orders = user(*buy, click("Go to Products"), add, *buy)["orders"].values()
    assert [(order["name"], order["quantity"]) for order in orders] == [(name, 2), (f"{name} (2)", 1)]


def test_a_typed_reply_is_kept(user):
    tickets = user.open("helpdesk")["tickets"]
    tickets["t1"]["replies"] = [{"author": "Bea Sample", "text": "Any news?"}] * 4
    user.open("helpdesk", tickets=tickets)
    first, second = (click(tickets[key]["subject"]) for key in ("t1", "t2"))
    user(first, click("Add to replies"), write("확인"), second)
    assert user.sees(".thread input") == [""]
    user(first, click("Edit ticket"), *replace("Due date", "2030-02-31\n"), click("no such day"))
    user(*replace("Due date", "2030-02-28"), click("Add to replies"), press("end"), write(" 중"))
    assert user(click("Save"))["tickets"]["t1"]["replies"][4:] == [{"author": "Alex Example", "text": "확인 중"}]


def test_a_bulk_delete_says_what_went_and_what_stayed(user):
    state = user.open("crm")
    user.open("crm", deals={"d1": state["deals"]["d1"]})
    left = user(click("Go to Companies"), click("Select all"), click("Delete selected"), click("Delete"))["companies"]
    [kept] = left.values()
    assert user.sees(".toast") == [f'Deleted: 7 companies. Skipped 1: "{kept["name"]}" is still used in Deals.']


def test_a_new_file_takes_the_typing_and_goes_in_the_open_folder(user):
    user.open("files")
    file = user(click("Folder: Finance", count=2), click("New file"), write("예산.txt\n"))["files"]["new1"]
    assert (file["name"], file["folder"], file["modified"]) == ("예산.txt", "Finance", "2030-03-11")
