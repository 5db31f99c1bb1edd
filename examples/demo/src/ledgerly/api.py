from decimal import Decimal

from fastapi import FastAPI

from ledgerly.tax import vat

app = FastAPI(title="Ledgerly")


@app.post("/v1/quotes")
def quote(lines: list[Decimal], rate: Decimal) -> dict[str, str]:
    return {"total": str(sum(lines) + vat(lines, rate))}
