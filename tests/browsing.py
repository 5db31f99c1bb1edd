"""Opens a page in headless Chromium, with no network."""


def dump_dom(project, page, *flags):
    """The page's HTML once its scripts have run."""
    offline = ["bwrap", "--dev-bind", "/", "/", "--unshare-net"]
    quiet = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-sandbox"]
    profile = f"--user-data-dir={page.with_suffix('.profile')}"
    return project.call(*offline, "chromium", *quiet, profile, *flags, "--dump-dom", page.as_uri()).stdout
