"""Made-up guidance that is heavy enough to slim."""

OPENING = """\
# Ferrybook

Ferrybook sells ferry tickets. The API is Python, and the booking site is React.

## Commands

```sh
make test   # run all tests
make lint   # ruff and mypy; run it before every commit
make dev    # start the development server
```

## Conventions

- Use `uv`, never `pip`.
- Money is an integer number of cents everywhere.
- Always run `make lint` before you commit.
"""
ARCHITECTURE = """\
## Architecture details

### Pricing data flow

- `FareTable`: loads each sailing's fares from `fares.sqlite` at start-up
- `Quote`: holds the base fare, the vehicle surcharge and the harbour dues
- `QuoteCache`: stores quotes for ninety seconds under the sailing's id
- `FeedWatcher`: background thread that refreshes the table when the operator's feed reports a new revision

### Seat allocation components

- `DeckPlanner`: packs vehicles into lanes by length and height (first-fit pass, then swap pass)
- `LoadPlan`: the result, which the boarding scanner downloads
- `CabinPlanner`: groups passengers by corridor, with fallback to adjacent decks
- `SeatMap`: renders the lounge layout component from the vessel's configuration

### Event flow

Bookings emit `BookingHeld`, `BookingPaid` and `BookingCancelled` events to the outbox table. The relay process polls
the outbox every two seconds and forwards each event to the broker, where the mailer and the ledger consume it.
"""
ENDPOINTS = "## API endpoints\n\n| Path | Method | Returns |\n|---|---|---|\n" + "".join(
    f"| `/v2/{name}` | GET | A page of {name}, with `next_cursor` and the total in `meta.count` |\n"
    for name in "sailings ports vessels cabins lanes fares quotes parties vehicles tickets notices tides berths".split()
)
TROUBLESHOOTING = """\
## Troubleshooting

### The scanner shows an empty plan

The scanner caches the last `LoadPlan` in IndexedDB. If the sailing's vessel was swapped, the cached plan has the old
lane ids and the list is empty. Opening the scanner with `?reload=1` fetches the plan again.

### Quotes differ by one cent

Harbour dues are rounded per passenger in the feed and per party in the engine. The difference shows in the
`rounding_delta` column of the quote log, and the ledger books it to account 4790.

### The relay falls behind

The relay reads 500 rows per poll. After a bulk import, the lag gauge `relay_lag_seconds` climbs for a few minutes and
then recovers. A lag that keeps growing means that the broker's queue is full, which its dashboard shows.
"""
TIMETABLE = """\
## Timetable API reference

The timetable service returns a gzipped CSV response (see the parser):

```text
GET /timetable?route=OBN&date=2031-05-01
route,vessel,departs,arrives,revision
OBN,MV Skerry,2031-05-01T07:30,2031-05-01T08:20,4
OBN,MV Skerry,2031-05-01T09:30,2031-05-01T10:20,4
OBN,MV Tern,2031-05-01T11:30,2031-05-01T12:25,5
```

Response fields: `route` (route code), `vessel` (display name), `departs` and `arrives` (local timestamps), `revision`
(integer, incremented by the provider).
"""
RELEASE = """\
## Cutting a release

1. Bump the version in `pyproject.toml`, and in `web/package.json` to the same number.
2. Move the entries under "Unreleased" in the changelog beneath a heading with the version and the date.
3. Run `make dist`, which builds the wheel and the static site into the `dist` folder.
4. Open the built site with `make preview`, and book one crossing with a car and a cabin on the sample timetable.
5. Tag the commit with the version, prefixed with `v`. The workflow picks the tag up and builds the image.
6. Write the announcement from the changelog, with the operators that each change affects, and post it in the tracker.
7. Add the next milestone, and move the issues that are still open into it, with a comment on each.
8. Update the compatibility table for scanners, if the plan's format has changed in this version.
"""
TABLES = "## Database schema reference\n\n| Table | Columns |\n|---|---|\n" + "".join(
    f"| `{name}` | `id`, `{name}_code`, `operator_id`, `valid_from`, `valid_to`, `revision`, `created_at` |\n"
    for name in "route sailing port vessel deck lane cabin fare party vehicle ticket notice tide berth crew".split()
)
HEAVY = "\n".join([OPENING, ARCHITECTURE, ENDPOINTS, TABLES, TROUBLESHOOTING, TIMETABLE])
