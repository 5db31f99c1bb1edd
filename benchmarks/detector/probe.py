"""A digest of the detector's features: their names, their order, and their values on one made-up repository.

The trees know a feature only by its position in a row. Training stores this digest in `learned.py`, and a test
compares the two, so that a change to the features cannot pass without training again.
"""

from hashlib import sha256

from agentlint.lint.detector.features import Features, Row
from agentlint.lint.detector.model import WordModel
from agentlint.lint.detector.signals import Signals
from agentlint.lint.markdown.parse import parse
from benchmarks.detector.packs import PackRepository

PACK = {
    "tree": ["package.json", "src/billing/invoice.ts", "src/main.ts", "docs/setup.md"],
    "dependencies": {"package.json": ["react", "vite"]},
    "commands": {},
}
# Varied enough that no two features have the same values throughout.
TEXT = """---
description: Billing reviews and invoice rounding
---
Read this first.

# Ledger

## Tech stack

- **Frontend**: React 18.2 and Vite 5
- `src/main.ts` - the main entry (never rename it)

## Layout

```text
src/
├── billing/   # invoices and credit notes
└── gone.ts    # old
```

```sh
npm test
```

```python
total = round(amount, 2)
```

## Billing

### Invoice rounding

Follow these steps:

1. Think step by step, and write clean code.
2. NEVER push to main; ask "Finance" first. See [setup](docs/setup.md) or [the layout](#layout).
   - [ ] Check `src/billing/invoice.ts`, `lib/none.py` and `taxRate` → done

> 읽기 쉬운 코드를 작성하세요. エラーを適切に処理する。

- [x] Refunds go through Stripe and then Xero, as https://example.org explains at length, because the two of them
  disagree about the day on which a payment counts, and the accountants have asked for the later of the two days in
  every report that leaves the building.

| Port | Use |
|---|---|
| 8080 | API |
"""


def probe_rows(words: WordModel) -> list[Row]:
    files = (parse("AGENTS.md", "instructions", TEXT), parse("billing/SKILL.md", "skill", TEXT))
    each = [Features(file, PackRepository(PACK), words) for file in files]
    return [features.glance(one) + features.closer_look(one) for features in each for one in features.passages]


def feature_digest(words: WordModel) -> str:
    rows = [[f"{value:.6f}" for value in row] for row in probe_rows(words)]
    return sha256(repr((Signals._fields, rows)).encode()).hexdigest()[:16]
