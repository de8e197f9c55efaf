"""The prose in a model's reply, without what the model wrapped it in."""


def prose_of(reply: str) -> str:
    return reply.strip()
