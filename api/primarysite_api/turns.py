"""Quick reads take turns. All at once, they take twice as long, passing the interpreter's lock around."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

AT_ONCE = 3


class ReadsTakeTurns:
    def __init__(self, app: ASGIApp) -> None:
        self.app, self.turns = app, asyncio.Semaphore(AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not _is_quick_read(scope):
            await self.app(scope, receive, send)
            return
        answer: list[Message] = []

        async def keep(message: Message) -> None:
            answer.append(message)

        async with self.turns:
            await self.app(scope, receive, keep)
        for message in answer:  # Outside the turn, which a slow client would hold.
            await send(message)


def _is_quick_read(scope: Scope) -> bool:
    is_read = scope.get("method") == "GET" and scope["path"].startswith(("/v1/", "/metrics"))
    return is_read and b"wait" not in scope["query_string"]
