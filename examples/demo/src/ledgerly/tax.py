from decimal import ROUND_HALF_UP, Decimal


def vat(lines: list[Decimal], rate: Decimal) -> Decimal:
    return sum(((line * rate).quantize(Decimal("0.01"), ROUND_HALF_UP) for line in lines), Decimal(0))
