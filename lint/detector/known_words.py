"""The words that are known to state no fact. Certain text is made of these, and of what the repository shows.

A word belongs here only if it cannot carry a remark: "helpers" names a thing, but "slow", "live" and "mock" judge one.
"""

from agentlint.lint.prose.words import word_set

CONNECTIVES = word_set("a an the and for of with via using etc e g s")
# What the parts of any program are called.
PARTS = word_set("""
    abstraction access action adapter analysis animation api apis app application argument asset asgi assertion async
    auth authentication authorization automation backend base based benchmark binary binding bootstrap browser build
    builder building built bundler bundling business cache caching calculation cd chart check checker checking ci class
    classes cli client code codebase collection command common communication compilation compiler component composable
    config configuration connection console constant container containerization content context controller conversion
    converter core coverage crate css custom dashboard data database date db debugging declaration decorator definition
    dependency deserialization design detection dev developer development dialog directory display doc document
    documentation domain driver dto e2e editor end endpoint engine entity entry entrypoint enum environment error event
    exception execution export extension extraction factory feature fetching file filter filtering fixture folder font
    form format formatter formatting framework frontend full function functionality general generation generator global
    graph graphql gui guide handler handling helper hook html http i18n icon image implementation import index
    infrastructure initialization injection input integration interactive interface internationalization job js json
    language layer layout lib library lifecycle line lint linter linting list loader loading localization logger logging
    logic main management manager manifest mapper mapping markdown message messaging metadata metric middleware
    migration mixin model module monitoring navigation network networking notification object operation option
    orchestration organization orm output overview package packaging page parser parsing persistence pipeline plugin
    point primitive processing processor program project protocol provider query queue react reducer registry related
    renderer rendering report reporting repository request resolver resource response rest reusable root route router
    routing runner runtime schema screen script sdk search serialization serializer server service session setting setup
    shared shell side site source specification sql stack state static storage store string structure structured style
    stylesheet styling suite support system task template templating terminal test testing text theme tool tooling
    toolkit tracking transformation translation transport tui type typing ui unit user util utility validation validator
    view web website widget worker workflow workflows workspace wrapper xml yaml toml
""")
# What programs are about. These name a topic, and pass no verdict on it.
TOPICS = word_set("""
    account activity address admin agent aggregation ai alert algorithm analytics analyzer architecture array
    article assistant ast attachment attribute audio audit avatar badge bar batch billing block blog board book booking
    bot bridge buffer bundle button calculator calendar callback card cart catalog category channel chat checkout
    clipboard cloud cluster color comment compatibility completion composition compression concern contact
    conversation coordination coordinator creation cron crud cursor decoder decoding descriptor desktop device
    diagnostic diagram diff discovery dispatch dispatcher distribution download dsl element email embedding encoder
    encoding evaluation evaluator example executable executor explorer expression extractor feed field filesystem flag
    flow game gateway geometry git grammar grid group header health help highlighting history home identification
    indexing indicator inference information installation installer instance instruction interaction interceptor
    interpreter inventory invoice invoicing ipc item iterator keyboard label launcher lexer license link listener llm
    locale login lookup machine macro mail mailer map matching math mcp media member menu method modal mode namespace
    node note optimization optimizer order orchestrator pagination panel parameter path pattern payment performance
    picker planner planning platform player policy pool popup post preference presentation preview pricing process
    product profile profiling progress prompt property proxy ranking reader readme recipe record registration
    repl reporter requirement resolution result retrieval review role rule scaffold scaffolding scanner scenario
    scheduler scheduling scoring security selection selector shipping shortcut sidebar signal skill slice snippet socket
    sorting sound speech spec startup statistic status step story strategy stream streaming struct subcommand
    subdirectory subscription suggestion summary symbol syntax tab table tag tax telemetry ticket time timer
    token tokenizer toolbar topic tracing tracker training trait transaction transcript transfer transformer traversal
    tree tutorial upload url usage value variable vector verification video viewer visitor visualization watcher
    webhook websocket window wizard writer
    abstract advanced basic central clean colored comprehensive concise configurable cross cutting detailed
    enhanced extensible generic individual intelligent lightweight modern modular multi professional
    simple smart specific unified various automated organized
    comparison contribution description guideline onboarding reference showcase
""")
# What kind of thing a package is. Anything more beside one says how it is to be used.
ROLES = word_set("""
    access animation api app application argument asgi async auth authentication automation backend browser build
    bundler bundling caching chart checker checking cli client command component config configuration container
    containerization core coverage css data database date dependency deserialization dev development documentation
    driver e2e end engine environment error fetching form format formatter formatting framework frontend handling http
    i18n icon integration interface json language library line lint linter linting logging management markdown migration
    monorepo orm package parser parsing primitive query rendering request rest router routing runner runtime schema sdk
    serialization server sql state style styling terminal test testing to tool tooling toolkit type ui unit user
    utility validation variable version web workspace yaml
""")
DESCRIBING_VERBS = word_set("""
    contain containing hold define provide implement handle manage managing parse calculate convert render serve extract
    creating including include
""")
# Beside a path, opening the file shows these. In a stack they must be borne out, or the list may be all that says so.
PRODUCTS = word_set("""
    aws azure google github gitlab openai anthropic claude gemini s3 oauth jwt ldap grpc ssh sse json csv pdf svg
    openapi sqlite postgresql postgres mysql redis mongodb docker compose kubernetes terraform xcode maven gradle vue
    pytest
""")
# By the ending of a file that shows a repository to use it. A package manager is left out: naming one is an order.
TECHNOLOGIES = {
    "python": (".py", "pyproject.toml"),
    "typescript": (".ts", ".tsx"),
    "javascript": (".js", ".jsx", ".mjs"),
    "node": ("package.json",),
    "node.js": ("package.json",),
    "nodejs": ("package.json",),
    "go": ("go.mod",),
    "golang": ("go.mod",),
    "rust": ("Cargo.toml",),
    "cargo": ("Cargo.toml",),
    "ruby": (".rb", "Gemfile"),
    "php": (".php",),
    "java": (".java",),
    "kotlin": (".kt",),
    "swift": (".swift",),
    "dart": (".dart",),
    "elixir": (".ex",),
    "c#": (".cs",),
    ".net": (".csproj",),
    "c++": (".cpp", ".cc"),
    "gradle": (".gradle", ".gradle.kts"),
    "maven": ("pom.xml",),
    "docker": ("Dockerfile",),
    "terraform": (".tf",),
    "shadcn": ("components.json",),
    "shadcn/ui": ("components.json",),
}
# By a package that shows a repository to use it.
DRIVERS = {
    "postgresql": ("pg", "postgres", "psycopg", "psycopg2", "psycopg2-binary", "asyncpg", "tokio-postgres"),
    "sqlite": ("sqlite3", "better-sqlite3", "aiosqlite", "rusqlite"),
    "mysql": ("mysql2", "pymysql", "mysqlclient"),
    "mongodb": ("mongoose", "pymongo", "motor"),
    "redis": ("ioredis",),
}
WELL_KNOWN = word_set("""
    python typescript javascript java go golang rust ruby php swift kotlin c react vue node js next app router shadcn ui
    tailwind css html angular svelte django flask fastapi rails laravel spring boot flutter dart native radix vite api
    express nuxt net sql web
""")
# What a heading or a lead-in may say and still only announce what is under it.
TITLES = word_set("""
    about additional approach architecture are as at basic be below brief code coding consist convention description do
    follow following follows glance guidance guideline here how important in information instruction introduction is it
    key keep level high look like major map md mind miscellaneous misc note on organized organised other our overall
    philosophy please primary principle purpose quick remember repo role persona identity rule section standard
    summary tech technical technology these this tip to tree used we what where you your agent claude copilot gemini
    ai assistant content table toolchain name path location version category built include contain has uses
    monorepo src
""")
ADVICE_TITLES = word_set("""
    adhere all always any apply behavior behaviour best clean each every expectation good habit hygiene maintainability
    mindset must naming performance practice process quality readability reasoning reminder security should step
    thinking when while who work working write writing comment solving problem change making methodology craftsmanship
    consideration adding new personality tone assurance generating idiom commit git bug refactoring
""")
# What general advice is about, beyond the words of stock sentences. None of them picks one way among several.
ADVICE_SUBJECTS = word_set("""
    accurate accurately actionable algorithm architecture behavior boundary business caching complete component concern
    condition consistency consistently constructive context coverage date decision dependency description development
    developer edge effective effectively existing extensible failure feedback file flexible flow handler identifier
    implement implementing improve include including input intent intuitive interface language leave level log logging
    logically match mechanism minimal minimize operation optimize organize output package parameter pattern performance
    potential project provide purpose readable reasonable reduce related relevant reliable remove repository resource
    respect reuse reveal review scenario specific structure style testability testable testing thoroughly throughout
    tidy timeout type user validate validation across being tested commit scenarios
    surrounding uniform approach coding event external sanitize success structured data look default information
    organized group logical incremental requirement functionality documentation extract update updated fix
    check verify show example debugging implication organization communication focus feature strictly objective adapt
    technical professional precision reason degradation scalability correctness describe predictable rule
    adherence align architectural affected conform consideration defined handled identify impact modifying separation
    similar together
""")
