from agentlint.gym_env.research.search import Page


class Wiki:
    def __init__(self, documents):
        self.page = Page("ports", f"Ports of {documents}", "The relay listens on 8125.")

    def search(self, query, limit):
        return [self.page] if "relay" in query else []

    def read(self, source):
        return self.page if source == self.page.source else None
