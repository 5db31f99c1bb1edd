import base64
import html
import json
import re
from urllib.parse import quote, quote_plus, unquote

import phonenumbers
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.runs.privacy.personal.deidentify import StandIns

TOKEN = "ghp_" + "a1B2c3D4" * 5


@pytest.mark.parametrize(
    ("template", "identifier"),
    [
        *(
            ("제 번호는 {}입니다", number)
            for number in ("010-1234-5678", "01012345678", "010 1234 5678", "010.1234.5678")
        ),
        *(
            ("전화{}로", number)
            for number in ("+82-10-1234-5678", "+82 (0)10 1234 5678", "+821012345678", "011-234-5678")
        ),
        *(("at {}.", number) for number in ("02-123-4567", "(02) 1234-5678", "031)123-4567", "070-1234-5678")),
        ("{}", "０１０－１２３４－５６７８"),
        ("{}", "010–1234–5678"),
        ('"line\\n{}"', "01012345678"),
        *(("주민번호{}이고", number) for number in ("900101-1234567", "9001011234567", "900101 - 5234567")),
        ("{}", "900101-1******"),
        ("licence {}", "11-22-333333-44"),
        ("passport {}", "M123A4567"),
        ("사업자 {}", "123-45-67890"),
        ("국민은행 {}", "123456-04-123456"),
        *(
            ("ring {} today", number)
            for number in ("(415) 555-2671", "415-555-2671", "+44 20 7946 0958", "+14155552671")
        ),
        ("{}", "020 7946 0958"),
        ("my phone is {}", "4155552671"),
        ("{}", "078-05-1120"),
        ("card {}", "4111 1111 1111 1111"),
        ("to {}", "DE89 3704 0044 0532 0130 00"),
        ("from {}:443", "93.184.216.34"),
        ("from {}", "2606:2800:220:1:248:1893:25c8:1946"),
        ("메일은{}으로", "minji.k@mail.example.net"),
        ("?to={}&x=1", "minji.k%40example.net"),
        ("/Users/{}/shop", "minjik"),
        ("Author: {} <a@example.net>", "Minji Kwon"),
        ("key {}는", TOKEN),
        ("ID{}", "01012345678"),
        ("{}.txt", "010_1234_5678"),
        ("{}", "010\u200b-1234-5678"),
        ("it is {}", "415 555 2671"),
        ('"customerPhone": "{}"', "4155552671"),
        ("신한 {} 으로", "110-234-567890"),
        ("My name is {}.", "Minji Kwon"),
        ('"last_name": "{}"', "Kwon"),
        ("제 이름은 {}입니다", "권민지"),
        ("예금주: {}", "권민지"),
        ("배송지 {}", "서울시 강남구 테헤란로 152, 101동 1203호"),
        ("ship to {}, please", "742 Evergreen Terrace"),
        ("생년월일 {}", "1988.04.12"),
        *(
            (template, "Minji Kwon")
            for template in (
                "id,full_name\n1,x\n2,{}",
                "| name | email |\n|---|---|\n| {} | - |",
                "     1→age;Customer Name\r\n     2→41;{}\r\n",
                "INSERT INTO a (id, full_name) VALUES (1, 'x'), (now(), '{}');",
                "<FullName>{}</FullName>",
                '<input name="fullName" value="{}">',
                "Patient: {} is late",
                '{{"email": null, "name": "{}"}}',
                "Dear Ms. {},",
                "I spoke with {} about it",
                "Yesterday, {} said no",
                "Cancel the rest of {}'s order",
                "| name | role |\n|---|---|\n| {} | lead |",
                "ID  OWNER       STATE\n12  {}  open",
                "Kind regards,\n{}",
                "1a2b3c4d ({} 2026-01-02 10:11:12",
            )
        ),
        ('"surname": "{}"', "dvořák"),
        ("last_name: {}", "Whitfield"),
        ('"street": "{}"', "Lindenstraße 48"),
        ("it is at {}, upstairs", "Lindenstraße 48"),
        ("she lives at {} now", "14 Quillfeather Rise"),
        ("c'est {}, 75011 Paris", "12 rue des Plumes"),
        ("latitude={}&z=3", "37.394776"),
        ("{} 고객님", "권민지"),
        ("write to {}", "minji [at] mail (dot) net"),
        ("to {}", "FR14 2004 1010 0505 0001 3M02 606"),
        ("ether {}", "3c:22:fb:91:7a:e4"),
        ("(venv) {}@laptop:~/shop$ ls", "minjik"),
        ("C:\\Users\\{}\\a", "ninak"),
    ],
)
def test_an_identifier_goes_and_its_surroundings_stay(template, identifier):
    hidden = StandIns().hide(template.format(identifier))
    assert identifier[:5] not in hidden.replace("010-0000", "") and identifier[-4:] not in hidden
    assert hidden.startswith(template.format("\0").partition("\0")[0])


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01 12:30:45.123456",
        "commit 9001011234567abcdef",
        "550e8400-e29b-41d4-a716-446655440000",
        "took 0.01012345678 s",
        "created 1733344097176",
        "+1234567890",
        "Django==4.2.11.1 on 127.0.0.1 and 10.0.0.12",
        "  100 200 3000 4000",
        "@@ -101,7 +101,12 @@",
        "/home/runner/work /Users/username/a",
        "token = [redacted]",
        "first_name: Optional[str]",
        "def f(first_name, last_name):\n    g(Left, Right)",
        "first_name, last_name, age,\nfoo, bar, baz,",
        "lastName: Joi.string(), firstName: String, username = request_user",
        "name,version\nLeft Pad,1",
        "- name: Configure Git\n  run: git config --list",
        "Co-Authored-By: Claude <>",
        "src/components/UserProfileCard/SGVsbG8gdGhlcmUgd29ybGQ=",
        "mobile release 2026-06-10",
        '{"name": "Left Pad", "version": "1"}',
        "함수 이름은 정규화입니다",
        "100%20 of a+b &amp; \\u00e9",
    ],
)
def test_code_stays(text):
    assert StandIns().hide(text) == text


@pytest.mark.parametrize(
    "escape",
    [
        json.dumps,
        lambda text: json.dumps(json.dumps(text)).replace("/", "\\/"),
        lambda text: "?q=" + quote(text, safe=""),
        lambda text: "?q=" + quote(quote_plus(text)),
        lambda text: html.escape(text).replace("@", "&#64;"),
        lambda text: repr(text.encode()),
        lambda text: "".join(f"\\{byte:o}" if byte > 127 else chr(byte) for byte in text.encode()),
    ],
)
def test_an_escaped_identifier_gets_the_stand_in_of_the_plain_one(escape):
    text = "전화010-1234-5678, 주민 900101-1234567, 메일은minji@example.net, (415) 555-2671, /Users/권민지/a, 권민지님"
    identities = StandIns()
    hidden = identities.hide(escape(text))
    identities.hide(text)
    assert identities.counts == {"phone": 2, "korean-id": 1, "email": 1, "user": 1}
    assert hidden.count("user1") == 2 and not [part for part in ("5678", "1234567", "minji", "2671") if part in hidden]


@pytest.mark.parametrize(
    ("encode", "prefix"),
    [(base64.b64encode, "data: "), (base64.urlsafe_b64encode, "/v1/"), (base64.encodebytes, "--part\n\n")],
)
@pytest.mark.parametrize("escape", [str, json.dumps, quote])
def test_base64_keeps_its_text_with_the_same_stand_ins(encode, prefix, escape):
    identities = StandIns()
    written = encode(f"{'Is it so?? ' * 9}Ask minjik on 010-1234-5678.".encode()).decode()
    home, phone = identities.hide("/home/minjik 010-1234-5678").split()
    hidden = unquote(identities.hide(escape(prefix + written))).replace("\\n", " ")
    read = base64.b64decode(max(re.findall(r"[A-Za-z0-9+/]+=*", hidden), key=len)[len(prefix) * (prefix == "/v1/") :])
    assert read.decode().endswith(f"so?? Ask {home.removeprefix('/home/')} on {phone}.")


def test_every_regions_mobile_number_goes():
    examples = (
        phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
        for region in phonenumbers.SUPPORTED_REGIONS
    )
    forms = (phonenumbers.PhoneNumberFormat.E164, phonenumbers.PhoneNumberFormat.INTERNATIONAL)
    numbers = [phonenumbers.format_number(example, form) for example in examples if example for form in forms]
    assert len(numbers) > 400
    assert [number for number in numbers if number in StandIns().hide(f"ring {number} today")] == []


def test_replay_hides_what_the_store_does():
    steps = (
        Step("agent", "What is the password?"),
        Step("user", "Madeup2031"),
        Step("agent", "", Action("run", {"argv": ["redis-cli", "-a", "quillfeather"]}), Observation("DBPW=made-up-44")),
    )
    hidden = repr(StandIns().hide_run(Run("r", "a", steps)))
    assert not [secret for secret in ("Madeup2031", "quillfeather", "made-up-44") if secret in hidden]


def test_what_only_looks_like_an_escape_hides_nothing():
    assert "12345678" not in StandIns().hide("WHERE phone LIKE '%01012345678%'")


def test_one_identifier_has_one_stand_in_however_it_is_spelt():
    first, other, again = StandIns().hide("010-1234-5678; 010-9999-8888; +82 10 1234 5678").split("; ")
    assert first == again != other


def test_what_is_known_from_anywhere_in_a_run_goes_everywhere_in_it():
    arguments = {"phone": 4155552671, "password": "tr0ub4dor", "to": ["minjik"]}
    steps = (
        Step("user", "I am minjik, and it is tr0ub4dor. Ask Kwon, or try 4155552671."),
        Step("agent", "", Action("send", arguments), Observation("Author: Minji Kwon <m@example.net>")),
    )
    tools = ({"function": {"name": "send", "description": "Ask m@example.net"}},)
    hidden = StandIns().hide_run(Run("r", "a", steps, cwd="/home/minjik/shop", tools=tools))
    assert not [word for word in ("minjik", "tr0ub4dor", "Kwon", "4155552671", "m@example") if word in repr(hidden)]
    assert hidden.steps[1].action.arguments["to"] == [hidden.cwd.split("/")[2]]


def test_a_local_source_gets_real_values_but_no_secret():
    identities = StandIns()
    hidden = identities.hide(f"m@example.net {TOKEN}")
    assert identities.reveal(hidden).startswith("m@example.net ") and TOKEN not in identities.reveal(hidden)


@settings(max_examples=30)
@given(
    st.lists(st.from_regex(r"010-[1-9][0-9]{3}-[0-9]{4}", fullmatch=True), min_size=1),
    st.sampled_from([" ", ", ", "/", "\n"]),
)
def test_numbers_side_by_side_all_go(numbers, gap):
    hidden = StandIns().hide(json.dumps(gap.join(numbers)))
    assert not any(number in hidden for number in numbers)


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("send the parcel to 14 Rosemary Mead, Bristol BS7 9QT", ["Rosemary", "9QT"]),
        ("the office at 88 Kingsway, Toronto, ON M8X 2T5", ["Kingsway", "2T5"]),
        ("Am Anger 3, 80331 München", ["Anger"]),
        ("I'm at 742 evergreen terrace, springfield", ["evergreen"]),
        ("Ran 14 Unit Tests, Python 3 passed", []),
    ],
)
def test_a_street_of_any_name_is_known_by_what_follows_it(text, hidden):
    sent = StandIns().hide(text)
    assert not any(part in sent for part in hidden) and (hidden or sent == text)
