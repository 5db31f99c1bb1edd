"""Finds the names that announce a secret: `DBPW`, `client_secret`, "social security number", `비밀번호`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from agentlint.runs.privacy.keywords import TextScan
from agentlint.runs.privacy.secrets.values import PIECE, Strength, names_a_secret, strength_of


@dataclass(frozen=True, eq=False)
class NameRule:
    """What a value must look like under one kind of name. The surer the name, the less it has to look like a secret."""

    kind: str
    given: Strength  # what a value needs that the syntax gives to the name
    nearby: Strength | None = None  # what one needs that only stands near it
    shortest: int = 4
    shape: re.Pattern[str] | None = None  # of a number, which no strength describes

    def fits(self, value: str, least: Strength = Strength.WORDS) -> bool:
        """Whether a value is a secret under such a name. `least` is what the syntax itself asks for."""
        if self.shape and self.shape.fullmatch(value) and not DATE.match(value):
            return True
        if self.kind != "secret" or len(value) < self.shortest or strength_of(value) < max(self.given, least):
            return False
        if (" " in value and self is not PASSWORD and self is not API_KEY) or (self is OPAQUE and UUID.match(value)):
            return False
        if self is CODE and not value.replace("-", "").isalnum():
            return False
        if strength_of(value) == Strength.WORDS and not any(map(str.isalpha, value)):
            return self is PASSWORD or (self is not TOKEN and len(value) >= 8)
        return not names_a_secret(value)


DATE = re.compile(r"(?:19|20)\d\d-\d\d-\d\d(?![\d-])")
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-")
PASSWORD = NameRule("secret", Strength.WORDS, Strength.STRONG)
API_KEY = NameRule("secret", Strength.WORDS, Strength.STRONG, 6)
TOKEN = NameRule("secret", Strength.NUMBERED, Strength.RANDOM, 8)
CODE = NameRule("secret", Strength.NUMBERED, None, 6, re.compile(r"\d{4,10}|\d{3,6}(?:[ -]\d{3,6}){1,7}"))
KEY = NameRule("secret", Strength.STRONG, None, 10)
OPAQUE = NameRule("secret", Strength.RANDOM, None, 16)
SECRET_ID = NameRule("secret", Strength.RANDOM, Strength.RANDOM, 16)  # a secret's name, unless it is random
LOGIN = NameRule("secret", Strength.STRONG, Strength.STRONG, 6)
CARD_CODE = NameRule("code", Strength.WORDS, shape=re.compile(r"\d{3,4}"))
IDENTITY = NameRule("id", Strength.WORDS, shape=re.compile(r"(?=(?:\D{0,6}\d){5})[A-Z\d][A-Z\d ./-]{4,24}"))
ACCOUNT = NameRule("account", Strength.WORDS, shape=re.compile(r"(?=(?:\D{0,6}\d){6})[A-Z\d][A-Z\d -]{5,40}"))

NUMBER = "_?(?:number|num|no|nr)"
OF_KEYS = (
    "api|access|secret|private|priv|master|signing|sign|encryption|encrypt|enc|crypto|auth|app|application|client|admin"
    "|account|shared|license|licence|product|subscription|service|server|consumer|deploy|session|hmac|aes|jwt|unseal"
    "|recovery|root|role|storage|webhook|write|ingest|integration|activation|stream|wifi|wpa|network|security"
)
# Each is searched for in a name's words, joined by "_". The one that ends last decides, and then the first listed.
NAME_PATTERNS = (
    (None, r"(?:public|pub|publishable|primary|foreign|sort|cache|partition|idempotency|row|object|map|hot|site)_?key"
     r"|(?:max|min|num|input|output|total|page|next|continuation|cancellation|eos|bos|pad|design)_?tokens?"
     r"|(?:by|com|sur|tres|over|under|multi)pass|oldpwd|(?:first|second|one|single|render|tests?|all)_pass"
     r"|(?:gpio|led|clk|button|input|output|reset|cs)_pin|(?:mon|tur|hoc|don)key"),
    (PASSWORD, r"pass_?(?:word|wd|wort|phrase|code)s?|pa?sswo?r?d|[a-z]*pass|[a-z]*pwd?|pswd?|psk|mnemonic"
     r"|(?:seed|recovery|secret)_(?:phrase|words)|masterauth|kennwort|senha|contrasena|secure_?string|key_(?:content|material)"),
    (API_KEY, rf"secret|(?:{OF_KEYS})_?(?:keys?|salt)"
     r"|(?:access|auth|api|refresh|bearer|session|bot|private|admin)_?tokens?|(?<![a-z])pat"),
    (SECRET_ID, r"secret_id"),
    (CODE, r"(?<![a-z])(?:pin|t?otp|puk)(?:_?code|_number)?"
     r"|(?:access|recovery|backup|verification|activation|unlock|door|auth|fa)_?codes?"),
    (TOKEN, r"tokens?|(?<![a-z])(?:tok|tkn|sk|jwt|bearer|creds?)|secrets|credentials?|auth(?:orization)?"),
    (KEY, r"keys?|(?<![a-z])(?:salt|pepper|hmac|community|licen[cs]e)"),
    (OPAQUE, r"(?<![a-z])(?:sig|signature|sid|cookie|seed|sas|csrf|xsrf|dsn)|[a-z]*sess(?:ion)?id"),
    (LOGIN, r"log_?[io]n|logged_in|sign(?:ed)?_?in|authenticate|username"
     r"|(?<![a-z])(?:wi_?fi|sudo|unlock|decrypt|ssh|connect)"),
    (CARD_CODE, r"(?<![a-z])cv[vc]|(?:security|card)_code"),
    (IDENTITY, r"(?<![a-z])(?:(?:ssn|sin|nino?|i?tin|ein|cpf|rrn|mrn|dni|nie|bsn|nric|pesel|tfn|curp|aadhaa?r"
     r"|passport|personnummer|codice_fiscale|social_security|(?:tax|national|steuer|citizen|resident)_?id"
     rf"|drivers?_?(?:s_)?licen[cs]e)(?:{NUMBER})?|(?:licen[cs]e|insurance|nhs|identity|registration){NUMBER})"),
    (ACCOUNT, rf"(?<![a-z])(?:(?:account|acct|card|cc|routing){NUMBER}|(?:credit|debit)_?card|bank_account|iban|pan)"),
)  # fmt: skip
# Korean, Japanese and Chinese names.
EASTERN = {
    PASSWORD: "비밀 ?번호|비번|패스워드|패스 ?프레이즈|암호(?!화)"
    "|パスワード|パスフレーズ|パスコード|暗証番号|合言葉|密码|密碼|口令",
    API_KEY: "(?:API|비밀|인증|액세스|시크릿|암호화|서명|라이선스) ?키|시크릿"
    "|シークレット(?:キー)?|秘密鍵|(?:アクセス|認証|ライセンス|暗号化?|API ?)キー|密钥|密鑰|秘钥|私钥|金鑰",
    CODE: "인증 ?(?:번호|코드)|핀 ?번호|(?:認証|確認)コード|验证码|驗證碼|授权码",
    TOKEN: "토큰|키(?<![가-힣]키)(?![^는가를값: ])|トークン|認証情報|キー(?![ァ-ヶ])|令牌|凭证",
    LOGIN: "로그인|계정|접속|ログイン|アカウント|パス(?![ァ-ヶ])|登录|登入|登陆|账号|帳號|账户",
    IDENTITY: "(?:주민(?:등록)?|등록|여권|면허) ?번호|マイナンバー|(?:個人|旅券|パスポート|免許証)番号"
    "|身份证号?码?|身分證|护照号?码?",
    ACCOUNT: "계좌(?: ?번호)?|카드 ?번호|口座番号|カード番号|银行卡号?|卡号",
}
PATTERNS = [(rule, re.compile(f"(?:{pattern})(?![a-z])")) for rule, pattern in NAME_PATTERNS]
# Every Latin name above holds one of these. A dot stands for a space: see `KeywordIndex`.
NAME_KEYWORDS = frozenset(
    keyword.replace(".", " ")
    for keyword in (
        "pass. passw passp passc psw mnemonic kennwort contrase securestring .secure.string secret token bearer "
        "credential authoriz authenticate. pw. pwd. psk. key. keys. keyb keyd keyv keyh keym keyc pat. pin. "
        "pincode otp. otpcode jwt. cred. creds. auth. authcode masterauth salt. pepper. hmac. signature. cookie. "
        "sessid. jsessionid. .sessionid. .wi.fi. .ssh.in .connect.to. .connect.as. .connect.with. .connect.using. "
        "login. logon. signin. .log.in. .log.on. .logged.in. .sign.in. .signed.in. .username. .wifi. .sudo. .decrypt. "
        ".seed. .senha. .puk. .recovery. .activation. .unlock. .door. .tok. .tkn. .sk. .sig. .community. .sid. "
        ".sas. .csrf. .xsrf. .dsn. .access.code .backup.code .verification.code .fa.code .security.code .cvv. .cvc. "
        "cardn card.n .card.code creditcard .credit.card .debit.card accountn .account.n .acct. .cc.n .routing.n "
        ".bank.account .iban. .pan. ssn. passport taxid .tax.id aadha licen .sin. .nin. .nino. .tin. .itin. .ein. "
        ".cpf. .rrn. .mrn. .dni. .nie. .bsn. .nric. .pesel. .tfn. .curp. .personnummer. .codice. .social.sec "
        "socialsec .national .steuer .citizen .resident. .driver.s.lic .drivers.lic .insurance. .nhs. .identity.n "
        ".registration.n "
    ).split()
)
EASTERN_NAME = re.compile("|".join(EASTERN.values()))
# Words after the deciding one. These leave it as it is: `PASSWORD_PROD`, `secretValue`.
SAME_THING = frozenset(
    "value val string str text plain plaintext raw b base hex encoded data bytes old new current confirm confirmation "
    "txt again repeat default "
    "prod production staging stage dev test live local admin root primary secondary v is".split()
)
# These make it a fact about the secret: `password_file`, `tokenCount`.
ABOUT_IT = frozenset(
    "file files path dir url uri endpoint name names type types kind count limit len length size id ids env var field "
    "label ref arn version policy regex pattern prefix header format mode method methods provider algorithm alg "
    "expiry expires expiration ttl timeout at time date age days error errors message prompt placeholder hint stdin "
    "required enabled usage budget cost index rate min max domain host port user email address fingerprint class "
    "authentication encryption encoder manager service store command cmd helper scope source status state".split()
)
GLUED = re.compile(r"(password|secret|token|apikey)(?=[a-z]{3})(?!iz|is|less|ary)")


@lru_cache(maxsize=16384)
def rule_for(name: str) -> NameRule | None:
    """The rule for the values of a name, or None if it announces no secret."""
    if eastern := [rule for rule, pattern in EASTERN.items() if not name.isascii() and re.search(pattern, name)]:
        return eastern[0]
    words = GLUED.sub(r"\1_", "_".join(word for word in PIECE.findall(name[-80:]) if not word.isdigit()).lower())
    found = [(match.end(), rule) for rule, pattern in PATTERNS for match in pattern.finditer(words)]
    if not found:
        return None
    end, rule = max(found, key=lambda one: one[0])
    rest = words[end:].split("_")[1:]
    if name in ("PWD", "PASS"):
        return KEY
    if rule is None or SAME_THING.issuperset(rest):
        return rule
    if not ABOUT_IT.isdisjoint(rest):
        return None
    return TOKEN if rule in (PASSWORD, API_KEY) else OPAQUE if rule in (TOKEN, KEY) else None


FORWARDS = re.compile(
    r"(?:[\w-]|\.(?=\w)){1,64}+(?:(?:'s)? (?i:security|insurance|keys?|codes?|number|no|phrase|words|id|card|account"
    r"|content|licen[cs]e|fiscale|(?:(?<=log )|(?<=sign )|(?<=logged )|(?<=signed ))[io]n)\b){0,2}(?: \d(?=:))?",
    re.ASCII,
)
# These mean more with the word before them, as in "API key".
HEADS = ("key", "keys", "token")
EASTERN_LETTER = re.compile("[\u3040-\ud7a3]")


class NameMention(NamedTuple):
    start: int
    end: int
    name: str
    rule: NameRule


def find_mentions(text: str, scan: TextScan) -> Iterator[NameMention]:
    """The names in a text that announce a secret: the Latin ones in order, and then the others."""
    end = 0
    for position in sorted(scan.positions_of(NAME_KEYWORDS)):
        if position >= end and (rest := FORWARDS.match(text, position)):
            start, end = scan.start_of_word(position), rest.end()
            name = text[start:end]
            if rule := rule_for(_with_word_before(text, scan, start, end) if name.lower() in HEADS else name):
                yield NameMention(start, end, name, rule)
    for match in EASTERN_NAME.finditer(text) if EASTERN_LETTER.search(scan.unusual) else ():
        if rule := rule_for(match[0]):
            yield NameMention(*match.span(), match[0], rule)


def _with_word_before(text: str, scan: TextScan, start: int, end: int) -> str:
    return text[scan.start_of_word(start - 1 if start and text[start - 1] == " " else start) : end]
