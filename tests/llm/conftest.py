import threading

from codecite.llm.messages import ToolSpec
from codecite.llm.models import ModelCache
from codecite.llm.session import LLMSession, finish
from codecite.llm.spec import choose
from codecite.settings import Settings

TOOLS = [
    ToolSpec(name, "A tool.", {"type": "object", "properties": {argument: {"type": "string"}}})
    for name, argument in (("read", "path"), ("refs", "symbol"))
]


class Chat:
    """One session with the model that the settings name."""

    def __init__(self, **settings):
        loaded, self.cancel = Settings.load(**settings), threading.Event()
        self.session = LLMSession(self.cancel)
        self.model = finish(self.session.load(ModelCache(loaded), choose(None, loaded)))

    def send(self, messages, **options):
        """The reply, once its pieces are seen to add up to its text."""
        items = list(self.session.stream(self.model, lambda _: messages, **options))
        assert "".join(item for item in items if isinstance(item, str)) == self.session.reply.text
        return self.session.reply
