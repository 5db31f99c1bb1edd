test:
	uv run pytest

lint:
	uv run ruff check .

migrate:
	uv run python -m ledgerly.cli schema > migrations/schema.sql

openapi:
	uv run python -m ledgerly.cli openapi > docs/openapi.json
