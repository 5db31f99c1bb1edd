from fastapi.testclient import TestClient
from ledgerly.api import app


def test_a_quote_includes_vat():
    assert TestClient(app).post("/v1/quotes?rate=0.25", json=["100.00"]).json() == {"total": "125.00"}
