import json
import sys

from sqlalchemy.schema import CreateTable

from ledgerly.api import app
from ledgerly.models import Invoice

if __name__ == "__main__":
    print(json.dumps(app.openapi()) if sys.argv[1] == "openapi" else CreateTable(Invoice.__table__))
