from decimal import Decimal

from ledgerly.tax import vat


def test_vat_is_rounded_per_line():
    assert vat([Decimal("0.02")] * 2, Decimal("0.25")) == Decimal("0.02")
